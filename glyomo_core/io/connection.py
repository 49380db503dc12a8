"""Opens a live camera with FFmpeg, and names the cause when that fails."""

from __future__ import annotations

import os
import re
import shutil
import socket
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import av

from glyomo_core.errors import ConfigError, InputError
from glyomo_core.io.address import PLACEHOLDER, Address
from glyomo_core.settings import Settings, setting

PASSWORD_VARIABLE = "GLYOMO_PASSWORD"

_TLS_PORTS = {"rtsps": 322, "https": 443}
_RTSP = {"rtsp_transport": "tcp", "allowed_media_types": "video"}  # a lost UDP packet smears a small target away
# AVFMT_FLAG_NONBLOCK, which has no name as an option. Without it, a read of a stalled device never returns.
_DEVICE = {"fflags": "+4"}
_STREAM = {"analyzeduration": "500000"}
_DATAGRAMS = {"buffer_size": str(2**23), "overrun_nonfatal": "1"}
_ENDLESS_BYTES = 2**31 - 1  # the length that some cameras declare for a stream
_MOST_PASSWORD_CHARS = 1000
_SRT_RELAY = "-v quiet -f concat -safe 0 -protocol_whitelist pipe,fd,srt -i pipe:0 -map 0:v:0 -c copy -f nut"


@dataclass(frozen=True)
class Capture(Settings):
    latency_s: float = setting(0.0, "From a live frame's exposure to its arrival. Stamps are set back by it.", (0, 10))
    frozen_s: float = setting(
        5.0, "How long a live picture may stand still before it counts as lost. 0 is for ever.", (0, 3600)
    )
    password_file: str = setting("", f"A file with the camera's password. Without it, {PASSWORD_VARIABLE} is read.")
    ca_file: str = setting("", "A PEM file with the camera's own certificate, or its issuer's. Empty is the system's.")
    tls_name: str = setting("", "The name on the camera's certificate, if that is not the host of its URL.")
    tls_verify: bool = setting(True, "Check the certificate. If off, an impostor on the network gets the password.")
    device_size: str = setting("", "The picture size to ask a V4L2 device for, such as 1920x1080.")
    device_format: str = setting("", "The format to ask it for, by FFmpeg's name: mjpeg, yuyv422, gray16le...")
    device_fps: float = setting(0.0, "The frame rate to ask it for. 0 leaves it as it is.", (0, 1000))

    def check(self) -> None:
        if not re.fullmatch(r"(\d+x\d+)?", self.device_size):
            raise ConfigError(f"device_size must be WIDTHxHEIGHT, such as 1920x1080, not {self.device_size!r}")

    @property
    def device_options(self) -> dict[str, str]:
        asked = {"video_size": self.device_size, "input_format": self.device_format, "framerate": self.device_fps}
        return {name: str(value) for name, value in asked.items() if value}


def logged_in(address: Address, capture: Capture) -> Address:
    """The address with the password of `password_file` or of the environment."""
    if not capture.password_file:
        password = os.environ.get(PASSWORD_VARIABLE)
        if not password and PLACEHOLDER in address.location:
            raise ConfigError(f"{address}: for {PLACEHOLDER} in its URL, set password_file or {PASSWORD_VARIABLE}")
        return address.with_password(password) if password else address
    # No message names the file, since a password may have been given in its place.
    try:
        with Path(os.path.expanduser(capture.password_file)).open(encoding="utf-8-sig") as file:
            password = file.readline(_MOST_PASSWORD_CHARS).rstrip("\n")
    except OSError as error:
        raise ConfigError(f"password_file cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise ConfigError("password_file is not UTF-8 text") from None
    if not password:
        raise ConfigError("the first line of password_file is empty")
    if (completed := address.with_password(password)) == address:
        raise ConfigError(f"{address}: for password_file, the URL needs USER@ without a password, or {PLACEHOLDER}")
    return completed


@contextmanager
def connected(address: Address, capture: Capture, timeout_s: float) -> Iterator[av.container.InputContainer]:
    """A failure to connect is an `InputError`. FFmpeg's own errors quote the URL, so none is passed on."""
    with _srt_relay(address, timeout_s) if address.scheme == "srt" else _open(address, capture, timeout_s) as container:
        if address.scheme.startswith("http") and _is_download(container):
            raise InputError("it is a file or a playlist, not a live stream; download it, or use the camera's stream")
        yield container


def cause_of(error: Exception, timeout_s: float) -> str:
    if isinstance(error, av.error.ExitError):
        return silence(timeout_s)
    return str(error.strerror) if isinstance(error, av.FFmpegError) else "FFmpeg cannot open it"


def silence(seconds: float) -> str:
    return f"no answer for {seconds:g} s"


def _open(address: Address, capture: Capture, timeout_s: float) -> av.container.InputContainer:
    if address.is_device:
        kind, options = "v4l2", _DEVICE | capture.device_options
    elif address.scheme.startswith("rtsp"):
        kind, options = "rtsp", _RTSP
    else:
        kind, options = None, _STREAM | (_DATAGRAMS if address.scheme == "udp" else {})
    if address.scheme in _TLS_PORTS:
        # PyAV's FFmpeg looks for the system's certificates where the machine that built it kept them.
        tls = {"ca_file": _trusted(capture), "verifyhost": capture.tls_name, "tls_verify": str(int(capture.tls_verify))}
        options = options | {name: value for name, value in tls.items() if value}
    try:
        # As plain options they would reach the decoder too, which would keep a size that the device has refused.
        return av.open(address.location, "r", kind, None, options | {"fpsprobesize": "0"}, timeout=timeout_s)
    except (av.FFmpegError, ValueError) as error:
        refused_tls = address.scheme in _TLS_PORTS and isinstance(error, OSError) and capture.tls_verify
        fault = _certificate_fault(address, capture, timeout_s) if refused_tls else ""
        raise InputError(fault or cause_of(error, timeout_s)) from None


def _trusted(capture: Capture) -> str | None:
    return os.path.expanduser(capture.ca_file) or ssl.get_default_verify_paths().cafile


def _certificate_fault(address: Address, capture: Capture, timeout_s: float) -> str:
    """FFmpeg reports any as an input/output error, so the handshake is made again, and nothing is sent after it."""
    try:
        context = ssl.create_default_context(cafile=_trusted(capture))
    except OSError:
        return f"ca_file {capture.ca_file} is missing, or holds no PEM certificate"
    context.verify_flags = ssl.VERIFY_DEFAULT  # FFmpeg is no stricter
    place = urlsplit(address.shown)
    try:
        with socket.create_connection((place.hostname, place.port or _TLS_PORTS[address.scheme]), timeout_s) as plain:
            context.wrap_socket(plain, server_hostname=capture.tls_name or place.hostname).close()
    except ssl.SSLCertVerificationError as error:
        cure = "give the name on it as tls_name" if "mismatch" in error.verify_message else "give it as ca_file"
        return f"its TLS certificate is refused ({error.verify_message.rstrip('.')}); {cure}, or turn tls_verify off"
    except (ssl.SSLError, ConnectionResetError, TimeoutError):
        return "it does not speak TLS on that port"
    except OSError:
        pass
    return ""


def _is_download(container: av.container.InputContainer) -> bool:
    """Its frames would come all at once, and the newest alone would be searched."""
    kind = container.format.name
    return kind in ("hls", "dash") or (kind != "mpjpeg" and 0 < (container.size or 0) < _ENDLESS_BYTES)


@contextmanager
def _srt_relay(address: Address, timeout_s: float) -> Iterator[av.container.InputContainer]:
    """PyAV's FFmpeg lacks SRT, so the system's passes the packets on. It reads the URL where `ps` does not show it."""
    if not (program := shutil.which("ffmpeg")):
        raise InputError("SRT needs the program ffmpeg, which is not installed")
    # The first value of a name counts. With these, the relay ends by itself whatever becomes of this process.
    limits = f"timeout={round(1e6 * timeout_s)}&listen_timeout={round(1e6 * timeout_s)}"
    url = f"{address.location}{'&' if '?' in address.location else '?'}{limits}".replace("'", r"'\''")
    command = [program, *_SRT_RELAY.split(), "-flush_packets", "1", "pipe:1"]
    pipes = subprocess.PIPE, subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, 0, None, *pipes, start_new_session=True) as relay:  # Ctrl-C is not for it
        assert relay.stdin and relay.stdout
        try:
            with relay.stdin:
                relay.stdin.write(f"file '{url}'\n".encode())
            container = av.open(f"pipe:{relay.stdout.fileno()}", "r", "nut", {"fpsprobesize": "0"})
        except (av.FFmpegError, BrokenPipeError):
            relay.kill()
            protocols = subprocess.run([program, "-protocols"], capture_output=True, check=False).stdout.split()
            fault = "no stream came; check the port, the stream id and the passphrase"
            raise InputError(fault if b"srt" in protocols else f"{program} was built without SRT") from None
        try:
            with container:
                yield container
        finally:
            relay.kill()
