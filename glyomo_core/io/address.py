"""Where a live camera is. Its password goes to FFmpeg and nowhere else."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote

from glyomo_core.errors import InputError

SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "srt", "udp", "tcp")
PLACEHOLDER = "{password}"

_URL = re.compile(rf"://|^\s*({'|'.join(SCHEMES)}):", re.IGNORECASE)
_HOST = r"(\d+(\.\d+){3}|[\w.-]+:\d+)(/|$)"
_MISTYPED = re.compile(
    "|".join(
        [
            r"[:;].*@",  # USER:PASSWORD@, whatever is before it
            rf"@({_HOST}|[\w.-]+/)",  # the same, with another sign for the colon
            r"\?\w+=|(^|[^a-z-])(pass|passwd|password|passphrase|pwd|token|secret|auth|key|streamid)=",
            # A secret may also be a part of the path.
            r"(^|=)\W*([rtsphdmu]{3,6}[:;.]*//|(rts?ps?|https?|rtmp|srt|udp)([:;]|[/\\]+[\w-]+[.:]))",
            r"(^|=)\d+(\.\d+){3}:\d+/|^\w{3,6}[:;]\W*\d+(\.\d+){3}",
        ]
    ),
    re.IGNORECASE | re.DOTALL,
)
# An @ after the host could as well end a password that holds a slash, and then the "host" would be the user's name.
_PARTS = re.compile(
    rf"(?P<scheme>{'|'.join(SCHEMES)})://(?:(?P<login>[^/?#]*)@)?"
    r"(?P<host>[\w.-]*|\[[\da-f:]+\])(?::(?P<port>\d{1,5}))?(?P<rest>[/?][^@\n\r]*)?",
    re.IGNORECASE,
)
_LISTENING = ("udp", "srt")  # these need no host
_MOST_PORT = 65535
_PLAIN_IN_A_PATH = "!$()*,:;=@[]^{|}"  # cameras take a path as it is written, so no more is escaped than must be


def is_url(text: str) -> bool:
    """Of any scheme and however malformed, since each may hold a password."""
    return bool(_URL.search(text) or (_MISTYPED.search(text) and _MISTYPED.search(_not_on_disk(text))))


def _not_on_disk(text: str) -> str:
    """The end of a path, past its folders that exist. Those may have any name, such as a user's address."""
    text = re.sub(r"^--[\w-]+=", "", text)
    ends = (sign.start() for sign in re.finditer(r"/|$", text))
    return text[max((end for end in ends if os.path.lexists(text[:end])), default=0) :]


def is_live(text: str) -> bool:
    """An unplugged device counts."""
    if is_url(text) or text.startswith(("/dev/video", "/dev/v4l/")):
        return True
    return os.access(text, os.F_OK) and Path(text).is_char_device()


@dataclass(frozen=True)
class Address:
    shown: str
    """Of a URL only the host and port: cameras take passwords before it, in the query and in the path."""
    location: str = field(repr=False)
    scheme: str = ""
    """Empty for a device."""

    @classmethod
    def parse(cls, text: str) -> Address:
        """A URL, or the path of a V4L2 device."""
        if not is_url(text):
            return cls(text, text)
        parts = _PARTS.fullmatch(text)
        scheme = parts["scheme"].lower() if parts else ""
        if (
            not parts
            or not (parts["host"] or (scheme in _LISTENING and parts["port"]))
            or int(parts["port"] or 0) > _MOST_PORT
            or ("#" in text and scheme != "srt")  # whose stream ids may begin with one
        ):
            raise InputError(
                "there is no such file, and a camera's URL must be rtsp://[USER[:PASSWORD]@]HOST[:PORT]/PATH "
                f"or the like with {', '.join(SCHEMES[1:])}; in a password, write / ? # @ as %2F %3F %23 %40"
            )
        port = f":{parts['port']}" if parts["port"] else ""
        return cls(f"{scheme}://{parts['host']}{port}/...", scheme + text[len(scheme) :], scheme)

    def with_password(self, password: str) -> Address:
        """It goes in for `PLACEHOLDER`, or after a user who has none, or as SRT's passphrase. Else nothing changes."""
        if not (parts := _PARTS.fullmatch(self.location)):
            return self
        login, rest = parts["login"] or "", parts["rest"] or ""
        if PLACEHOLDER not in self.location:
            if self.scheme == "srt" and "passphrase=" not in rest:
                rest += f"{'&' if '?' in rest else '?'}passphrase={PLACEHOLDER}"
            elif login and ":" not in login:
                login += f":{PLACEHOLDER}"
        login = login.replace(PLACEHOLDER, quote(password, "")) + "@" * (parts["login"] is not None)
        rest = rest.replace(PLACEHOLDER, quote(password, _PLAIN_IN_A_PATH))
        return replace(self, location=f"{self.scheme}://{login}{self.host_and_port}{rest}")

    @property
    def is_device(self) -> bool:
        return not self.scheme

    @property
    def host_and_port(self) -> str:
        return self.shown.split("/")[2]

    @property
    def name(self) -> str:
        """For files."""
        name = Path(self.shown).name if self.is_device else self.host_and_port
        return re.sub(r"[^\w.-]+", "_", self.scheme + name if name.startswith(":") else name)

    def __str__(self) -> str:
        return self.shown
