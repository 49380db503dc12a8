import pytest

from glyomo_core import ConfigError, InputError
from glyomo_core.io.address import Address, is_live, is_url
from glyomo_core.io.connection import PASSWORD_VARIABLE, Capture, logged_in


@pytest.mark.parametrize(
    ("text", "shown", "name"),
    [
        ("RTSP://u:se@sa me@[::1]:8554/a", "rtsp://[::1]:8554/...", "_1_8554"),
        ("rtsps://127.0.0.1/user=u&password=sesame&channel=1", "rtsps://127.0.0.1/...", "127.0.0.1"),
        ("http://u:sesame@127.0.0.1:81/a.cgi?pwd=sesame", "http://127.0.0.1:81/...", "127.0.0.1_81"),
        ("udp://@:5000", "udp://:5000/...", "udp_5000"),
        ("srt://127.0.0.1:9?streamid=#!::r=a&passphrase=sesame", "srt://127.0.0.1:9/...", "127.0.0.1_9"),
    ],
)
def test_only_the_host_of_a_url_is_shown(text, shown, name):
    address = Address.parse(text)
    assert (is_live(text), str(address), address.name, "sa" in repr(address)) == (True, shown, name, False)


MISTYPED = [
    *(
        f"{start}u:sesame@127.0.0.1:9/a"
        for start in ("rtsp:/", "rtsp//", "rtsp;//", "rtps:/", "rtsp/", "", "rtsp:\\\\")
    ),
    *(f"rtsp://{rest}" for rest in ("u:12/sesame@127.0.0.1/a", "u:se#same@127.0.0.1/a", "u:sesame/a", "sesame:123456")),
    *(f"rtsp//{rest}" for rest in ("127.0.0.1:9/a?password=sesame", "localhost/sesame", "u;sesame@localhost")),
    "rtsp/localhost:9/sesame",
    "rtps:/127.0.0.1/sesame",
    "ftp://u:sesame@127.0.0.1/a",
    "u.sesame@127.0.0.1",
    "127.0.0.1:9/sesame",
    "localhost/user=u_password=sesame_channel=1",
    "localhost/a.cgi?u=a&p=sesame",
    " rtsp://u:sesame@127.0.0.1/a",
    "“rtsp://u:sesame@127.0.0.1/a”",
]


@pytest.mark.parametrize("text", MISTYPED)
def test_a_mistyped_url_is_refused_without_its_password(text):
    assert is_live(text)
    with pytest.raises(InputError, match="must be rtsp://") as refused:
        Address.parse(text)
    assert "same" not in str(refused.value)


@pytest.mark.parametrize(
    "arguments",
    [
        ["detect", "rtsp;//u:sesame@127.0.0.1:9/a"],
        ["detect", "a.mp4", "--model=rtsp/u:sesame@127.0.0.1:9/a"],
        ["detect", "rtsp://u@127.0.0.1:9/a", "--pw", "sesame"],
        ["detect", "rtsp://u@127.0.0.1:9/a", "--password", "sesame"],
        ["detect", "rtsp://u:open", "sesame@127.0.0.1:9/a"],
        ["bag", "rtsp//127.0.0.1:9/a?password=sesame"],
    ],
)
def test_nor_does_the_command_line_repeat_one(glyomo, tmp_path, arguments):
    status, out, (line,) = glyomo(*arguments, "--out", tmp_path / "out")
    assert (status, "same" in out + line) == (2, False)


@pytest.mark.parametrize(
    "text",
    [
        *("iou:0.5", "--match=iou:0.5", "0,900,1920,180; 40,300,60,200", "runs/lr=0.1", "--sighting-classes=drone"),
        *("logo@2x.png", "12:30:00.mp4", "out/127.0.0.1_554.csv", "rtsp/clip", "/camera/image_raw", "2.0.1.7/a"),
        "out//run",
    ],
)
def test_other_arguments_are_no_urls(text):
    assert not is_url(text)


def test_a_file_is_not_taken_for_a_mistyped_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "10:30@gate.mp4").touch()
    (tmp_path / "jo@example.org").mkdir()
    assert not any(map(is_live, ("10:30@gate.mp4", "jo@example.org/new", f"--out={tmp_path}/jo@example.org/new/run")))


@pytest.mark.parametrize(
    ("given", "opened"),
    [
        ("rtsp://u@localhost/a", "rtsp://u:a%2Fb%40c%21@localhost/a"),
        ("http://u:{password}@localhost/a", "http://u:a%2Fb%40c%21@localhost/a"),
        ("rtsp://localhost/user=u&password={password}&c=1", "rtsp://localhost/user=u&password=a%2Fb@c!&c=1"),
        ("srt://localhost:9?streamid=a", "srt://localhost:9?streamid=a&passphrase=a%2Fb@c!"),
    ],
)
def test_a_password_comes_from_a_file_or_the_environment(tmp_path, monkeypatch, given, opened):
    (file := tmp_path / "secret").write_bytes(b"\xef\xbb\xbfa/b@c!\r\n")
    assert logged_in(Address.parse(given), Capture(password_file=file)).location == opened
    monkeypatch.setenv(PASSWORD_VARIABLE, "a/b@c!")
    assert logged_in(Address.parse(given), Capture()).location == opened


def test_a_password_goes_only_where_it_is_asked_for(tmp_path, monkeypatch):
    with pytest.raises(ConfigError, match=f"set password_file or {PASSWORD_VARIABLE}"):
        logged_in(Address.parse("rtsp://localhost/{password}"), Capture())
    monkeypatch.setenv(PASSWORD_VARIABLE, "sesame")
    (file := tmp_path / "secret").write_text("sesame")
    for text in ("rtsp://localhost/a", "rtsp://u:own@localhost/a", "udp://@:5000", "/dev/video0"):
        assert logged_in(Address.parse(text), Capture()).location == text
        with pytest.raises(ConfigError, match="needs USER@ without a password"):
            logged_in(Address.parse(text), Capture(password_file=file))
