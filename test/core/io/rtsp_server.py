"""A small RTSP camera on loopback: H.264 over RTP inside the TCP connection (RFC 2326 and 6184)."""

import base64
import itertools
import re
import socketserver
import struct
import threading
import time
from contextlib import suppress

import av

SDP = "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\n"
FPS = 30
PAYLOAD_BYTES = 1400


def encoded(images):
    """Each frame's NAL units."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = images[0].shape[:2]
    encoder.pix_fmt, encoder.framerate = "yuv420p", FPS
    encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "qp": "12", "g": "10"}
    packets = [packet for image in images for packet in encoder.encode(av.VideoFrame.from_ndarray(image, "bgr24"))]
    return [re.split(b"\0?\0\0\1", bytes(packet))[1:] for packet in packets + encoder.encode()]


def payloads(unit):
    if len(unit) <= PAYLOAD_BYTES:
        yield unit
        return
    for start in range(1, len(unit), PAYLOAD_BYTES):
        ends = 0x80 * (start == 1) | 0x40 * (start + PAYLOAD_BYTES >= len(unit))
        yield bytes([unit[0] & 0xE0 | 28, unit[0] & 0x1F | ends]) + unit[start : start + PAYLOAD_BYTES]


class Session(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            while not self.server.down and (request := "".join(iter(self.line, ""))):
                if self.answer(request):
                    self.play()
                    return

    def line(self):
        return self.rfile.readline().decode().lstrip("\r\n")

    def answer(self, request):
        """True if it was to play."""
        self.server.requests.append(request)
        method, login = request.split()[0], base64.b64encode(self.server.login.encode()).decode()
        status, body, more = "200 OK", SDP * (method == "DESCRIBE"), "Session: 1"
        if login and f"Basic {login}" not in request:
            status, body, more = "401 Unauthorized", "", 'WWW-Authenticate: Basic realm="camera"'
        elif method == "SETUP":
            more += "\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1"
        sequence = re.search(r"CSeq: \d+", request)[0]
        self.wfile.write(
            f"RTSP/1.0 {status}\r\n{sequence}\r\n{more}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        return method == "PLAY" and status == "200 OK"

    def play(self):
        numbers, started = itertools.count(), time.monotonic()
        for index in itertools.count():
            units = self.server.frames[index % len(self.server.frames)]
            time.sleep(max(0, started + index / FPS - time.monotonic()))
            if self.server.down:
                return
            parts = [] if self.server.silent else [part for unit in units for part in payloads(unit)]
            for count, part in enumerate(parts, 1):
                kind = 96 | 0x80 * (count == len(parts))
                packet = struct.pack(">BBHII", 0x80, kind, next(numbers) % 2**16, 90000 * index // FPS, 1) + part
                self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
            self.server.sent += 1


class RtspServer(socketserver.ThreadingTCPServer):
    """Loops its images for each client. While `down` it hangs up, and while `silent` it sends nothing."""

    daemon_threads = True

    def __init__(self, images, login=""):
        super().__init__(("127.0.0.1", 0), Session)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.frames, self.login = encoded(images), login
        self.down = self.silent = False
        self.requests, self.sent = [], 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def server_close(self):
        self.down = True
        self.shutdown()
        super().server_close()
