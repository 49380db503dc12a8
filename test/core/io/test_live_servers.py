"""Live cameras against a real MediaMTX and a real ffmpeg, on loopback."""

import http.server
import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from glyomo_core import InputError
from glyomo_core.io import receiver
from glyomo_core.io.address import Address
from glyomo_core.io.connection import PASSWORD_VARIABLE
from glyomo_core.io.live import Capture, LiveCamera

FPS = 10
PASSWORD = "open-sesame@1"
H264 = "-c:v libx264 -preset ultrafast -tune zerolatency -g 5 -qp 10"
# Each frame's shade counts on by 4, so a test can tell how many frames lie between two.
SOURCE = f"-v error -nostdin -re -f lavfi -i color=s=64x48:r={FPS},format=gray,geq=lum=4*mod(N\\,60),format=yuvj420p"


@pytest.fixture(scope="module")
def program(missing):
    def find(name):
        return shutil.which(name) or missing(f"{name} is not installed; see docs/install.md")

    return find


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(receiver, "RETRY_S", 0.1)


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def server(program, tmp_path_factory):
    folder, ports = tmp_path_factory.mktemp("mediamtx"), {name: free_port() for name in ("rtsp", "rtsps", "rtmp")}
    ports["srt"], key, certificate = free_port(socket.SOCK_DGRAM), folder / "key.pem", folder / "camera.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=camera.test -keyout"
    subprocess.run([program("openssl"), *request.split(), key, "-out", certificate], check=True, capture_output=True)
    settings = {
        **{f"{name}Address": f"127.0.0.1:{port}" for name, port in ports.items()},
        "hls": False,
        "webrtc": False,
        "rtspTransports": ["tcp"],
        "rtspEncryption": "optional",
        "rtspServerKey": str(key),
        "rtspServerCert": str(certificate),
        "rtspAuthMethods": ["digest"],
        "authInternalUsers": [
            {"user": "admin", "pass": PASSWORD, "permissions": [{"action": "read"}, {"action": "publish"}]}
        ],
        "paths": {"cam": {"srtReadPassphrase": PASSWORD}},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    with ExitStack() as stack:
        mediamtx = stack.enter_context(running(program("mediamtx"), cwd=folder, stdout=subprocess.PIPE, text=True))
        assert any("[SRT]" in line for line in mediamtx.stdout)
        target = f"rtsp://admin:{PASSWORD.replace('@', '%40')}@127.0.0.1:{ports['rtsp']}/cam"
        stack.enter_context(
            running(program("ffmpeg"), *f"{SOURCE} {H264} -f rtsp -rtsp_transport tcp {target}".split())
        )
        assert any("is publishing" in line for line in mediamtx.stdout)
        threading.Thread(target=mediamtx.stdout.read, daemon=True).start()
        yield SimpleNamespace(**{name: f"127.0.0.1:{port}" for name, port in ports.items()}, certificate=certificate)


def watch(url, count=8, patient=False, **capture):
    (timer := threading.Timer(60, (stop := threading.Event()).set)).start()
    try:
        with closing(LiveCamera(Address.parse(url), Capture(**capture), stop, patient=patient).frames()) as frames:
            return list(itertools.islice(frames, count))
    finally:
        timer.cancel()


def check_frames(frames):
    """Between any two, the shade and the number have counted alike."""
    counts = np.diff([round(frame.image.mean() / 4) for frame in frames]) % 60
    assert (len(frames), counts.tolist()) == (8, np.diff([frame.index for frame in frames]).tolist())
    assert (np.diff([frame.stamp for frame in frames]) > 0).all()


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin@{0.rtsp}/cam",
        "rtmp://{0.rtmp}/cam?user=admin&pass={{password}}",
        "srt://{0.srt}?streamid=read:cam:admin:{{password}}&passphrase={{password}}",
    ],
    ids=["rtsp", "rtmp", "srt"],
)
def test_mediamtx_is_read_with_a_password_from_the_environment(server, monkeypatch, url):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    check_frames(watch(url.format(server)))


def test_srt_keeps_its_passphrase_off_every_command_line(server, tmp_path, monkeypatch):
    commands, start = [], subprocess.Popen.__init__
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *a, **k: (commands.append(a[1]), start(*a, **k))[1])
    (secret := tmp_path / "secret").write_text("a-wrong-sesame")
    with pytest.raises(InputError, match="check the port, the stream id and the passphrase"):
        watch(f"srt://{server.srt}?streamid=read:cam", password_file=secret)
    assert commands and "sesame" not in str(commands)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="SRT needs the program ffmpeg"):
        watch(f"srt://{server.srt}")


def test_a_self_signed_certificate_is_named_and_can_be_trusted(server, tmp_path):
    (secret := tmp_path / "secret").write_text(f"{PASSWORD}\n")
    read = partial(watch, f"rtsps://admin@{server.rtsps}/cam", password_file=secret)
    with pytest.raises(InputError, match=r"certificate is refused \(self.signed certificate\); give it as ca_file"):
        read()
    with pytest.raises(InputError, match="give the name on it as tls_name"):
        read(ca_file=server.certificate)
    with pytest.raises(InputError, match="holds no PEM certificate"):
        read(ca_file=secret)
    check_frames(read(ca_file=server.certificate, tls_name="camera.test"))
    assert len(read(1, tls_verify=False)) == 1
    with pytest.raises(InputError, match="does not speak TLS"):
        watch(f"rtsps://{server.rtsp}/cam")


@pytest.mark.parametrize(
    ("sent", "url"),
    [
        ("-q:v 1 -f mpjpeg -listen 1 http://127.0.0.1:{}/video", "http://127.0.0.1:{}/video"),
        (f"{H264} -f mpegts udp://127.0.0.1:{{}}?pkt_size=1316", "udp://127.0.0.1:{}?localaddr=127.0.0.1"),
        (f"{H264} -f h264 tcp://127.0.0.1:{{}}?listen", "tcp://127.0.0.1:{}"),
    ],
    ids=["http", "udp", "tcp"],
)
def test_what_ffmpeg_sends_is_read_at_its_own_pace(program, sent, url):
    port = free_port(socket.SOCK_DGRAM if "udp" in url else socket.SOCK_STREAM)
    with running(
        program("ffmpeg"), *f"{SOURCE} -flush_packets 1 {sent.format(port)}".split(), stderr=subprocess.DEVNULL
    ):
        frames = watch(url.format(port), 20, patient=True)
    check_frames(frames[-8:])
    assert time.time() - frames[-1].header.stamp_ns / 1e9 < 30


def test_a_stream_without_times_is_stamped_as_it_arrives(program):
    port, arrivals = free_port(), itertools.count(1000, 0.5)
    with running(program("ffmpeg"), *f"{SOURCE} -f mpjpeg -listen 1 http://127.0.0.1:{port}".split()):
        camera = LiveCamera(Address.parse(f"http://127.0.0.1:{port}"), patient=True, now_s=arrivals.__next__)
        with closing(camera.frames()) as frames:
            first, *_, last = itertools.islice(frames, 4)
    assert last.stamp == 0.5 * (last.index - first.index)


def test_a_file_on_a_web_server_is_not_taken_for_a_camera(clip):
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=clip.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever, args=(0.02,), daemon=True).start()
        with pytest.raises(InputError, match="not a live stream; download it"):
            watch(f"http://127.0.0.1:{files.server_port}/{clip.name}")
        files.shutdown()


WATCH_A_DEVICE = """
import logging, sys
from glyomo_core.io import receiver
from glyomo_core.io.address import Address
from glyomo_core.io.live import Capture, LiveCamera

receiver.SILENCE_S, receiver.RETRY_S = 1.0, 0.1
logging.basicConfig(stream=sys.stdout, format="%(message)s")
for frame in LiveCamera(Address("device", sys.argv[1]), Capture(device_size="640x480")).frames():
    print(frame.image[0, 0, 0] // 4)
    if frame.image[0, 0, 0] >= 4 * 20:
        break
"""


@pytest.mark.skipif(sys.platform != "linux", reason="V4L2 is Linux's")
def test_a_device_is_read_past_a_spoilt_frame_and_opened_again_when_it_stalls(program, tmp_path):
    """FFmpeg's V4L2 reader is the real one. The driver under it is a mock."""
    mock, device = tmp_path / "mock.so", tmp_path / "video0"
    subprocess.run([program("cc"), "-shared", "-fPIC", "-o", mock, Path(__file__).with_name("mock_v4l2.c")], check=True)
    device.touch()
    command, environment = [sys.executable, "-c", WATCH_A_DEVICE, device], os.environ | {"LD_PRELOAD": str(mock)}
    lines = subprocess.check_output(command, env=environment, text=True, timeout=120).splitlines()
    lost, back = "device: no answer for 1 s; trying again", "device: the camera is back"
    assert [line for line in lines if not line.isdigit()] == [
        "device: it has no size 640x480, and gives 64x64",
        lost,
        back,
    ]
    assert (lines[lines.index(lost) - 1], "5" in lines, int(lines[-1]) >= 20) == ("14", False, True)
