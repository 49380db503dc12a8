"""Decodes one stream of a video file to its end, through any damage."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import av
from av.codec.context import Flags

from glyomo_core.io.containers import TRANSPORT_STREAM, has_skipped, is_continuous
from glyomo_core.io.timeline import HOLE_STEPS, NS_PER_S, Timeline

_NO_DISPLAY_TIMES = ("avi", "asf")  # FFmpeg makes some up for them
_BEGINS_ANYWHERE = av.format.Flags.ts_discont.value | av.format.Flags.no_timestamps.value
_HELD_PACKETS = 3
_LATEST_ERROR = 40  # frames after its cause: 16 threads, 16 frames in reordering, and the packets that are held
_MOST_ERRORS = 100  # in a row
_LONGEST_SKIP_NS = 10 * NS_PER_S  # a stream that mends itself little by little may have no key frame to wait for


@dataclass(frozen=True)
class Picture:
    index: int
    stamp: float
    frame: av.VideoFrame


class Decoding:
    """Damage smears every frame up to the next key frame, so those are left out. The rest keep their numbers.

    A packet that gives no frame is no proof of damage: it may be a second field, or a hidden reference.
    """

    def __init__(
        self, container: av.container.InputContainer, stream: av.VideoStream, file: BinaryIO, fps: float
    ) -> None:
        self.lost: list[range] = []
        """The numbers of the frames that damage has taken."""
        self.damaged = False
        self.lead_in = 0
        """The packets before the first key frame, in a recording that began between two."""
        self.span_s = (math.inf, -math.inf)
        """From the first packet of any stream to the end of the last."""
        self._container, self._stream, self._file, self._decoder = container, stream, file, stream.codec_context
        self._decoder.thread_type = "AUTO"
        self._decoder.flags |= Flags.output_corrupt
        if self._decoder.name == "mjpeg":  # or it would hide the damage; other codecs would refuse harmless quirks too
            self._decoder.options = {"err_detect": "explode"}
        self._step_ns = round(NS_PER_S / fps)
        self._timeline = Timeline(self._step_ns)
        self._start_ns: int | None = None
        self._torn: set[int] = set()
        """The times of the packets that lack a part."""
        self._faults: list[int] = []
        """The times at which reading or decoding has failed."""

    def pictures(self) -> Iterator[Picture]:
        index, origin_ns, last_ns, due, skip_until_ns, has_idle_packets = -1, 0, 0, 0, -math.inf, False
        for frame in self._frames():
            depth, skipping = 0 if frame.key_frame else self._decoder.reorder_depth, last_ns < skip_until_ns
            time_ns, passed = self._timeline.deal(frame.pts, depth, skipping or bool(self._faults))
            torn = frame.is_corrupt or frame.pts in self._torn
            if index >= 0:
                failed = self._failed_near(last_ns, time_ns) or skipping
                if failed and time_ns == last_ns:  # a confused decoder has held it back
                    continue
                lost = self._count_between(index, origin_ns, last_ns, time_ns, len(passed)) if failed else 0
                has_idle_packets |= bool(passed) and not failed
            elif self._start_ns is None or time_ns < self._start_ns:
                if torn:
                    continue
                origin_ns, lost, self.lead_in = time_ns, 0, 0
            else:
                passed = [time for time in passed if time >= self._start_ns and self._faults]
                origin_ns, lost = min([time_ns, *passed]), len(passed)
            index, last_ns = index + 1 + lost, time_ns
            if frame.key_frame and not torn:
                skip_until_ns = -math.inf
            elif torn or (lost and time_ns > skip_until_ns):
                skip_until_ns = time_ns + _LONGEST_SKIP_NS
            if time_ns > skip_until_ns:
                self._note_lost(range(due, index))
                due = index + 1
                yield Picture(index, (time_ns - origin_ns) / NS_PER_S, frame)
        # PyAV may swallow the error of the last packets.
        unshown = 0 if has_idle_packets else len(self._timeline.pending)
        self._note_lost(range(due, index + 1 + unshown))

    def _note_lost(self, numbers: range) -> None:
        if numbers:
            self.lost.append(numbers)
            self.damaged = True

    def _count_between(self, index: int, origin_ns: int, last_ns: int, time_ns: int, passed: int) -> int:
        """How many frames damage has taken between two that were decoded."""
        if self._stream.frames:  # an index has listed every packet
            return passed
        step_ns = (last_ns - origin_ns) / index if index else self._step_ns
        # The declared rate is the more exact, unless it counts fields.
        step_ns = self._step_ns if math.isclose(step_ns, self._step_ns, rel_tol=0.05) else step_ns
        return max(0, round((time_ns - last_ns) / step_ns) - 1)

    def _failed_near(self, start_ns: int, end_ns: int) -> bool:
        self._faults = [fault for fault in self._faults if fault >= start_ns]
        return any(fault <= end_ns + _LATEST_ERROR * self._step_ns for fault in self._faults)

    def _fail(self) -> None:
        self._faults.append(self._timeline.highest_ns)

    def _frames(self) -> Iterator[av.VideoFrame]:
        # An error breaks off the decoder's flush, which must then be asked for again.
        for packet in itertools.chain(self._packets(), [None] * _MOST_ERRORS):
            try:
                frames = self._decoder.decode(packet)
            except av.error.EOFError:
                return
            except av.FFmpegError:
                self._fail()
            else:
                if any(frame.is_corrupt for frame in frames):
                    self._fail()
                yield from frames

    def _packets(self) -> Iterator[av.Packet[Any]]:
        """The stream's own, each under its time on the time line."""
        held: deque[av.Packet[Any]] = deque()
        is_stamped, place = False, None
        for packet, stored_ns in self._stored():
            is_stamped |= stored_ns is not None
            highest_ns, joints = self._timeline.highest_ns, self._timeline.joints
            # An edit list hides some packets, and an MPEG program stream stamps only some.
            is_timed = not packet.is_discard and (stored_ns is not None or not is_stamped)
            packet.pts, packet.dts = self._timeline.add(stored_ns, packet.is_keyframe) if is_timed else None, None
            if self._start_ns is None:
                if packet.is_keyframe or not self._container.format.flags & _BEGINS_ANYWHERE:
                    self._start_ns = packet.pts
                else:
                    self.lead_in += 1
            if self._timeline.joints > joints:  # a transport stream's counter breaks where two files meet
                self._torn -= {each.pts for each in held}
            elif packet.is_corrupt and packet.pts is not None:
                self._torn.add(packet.pts)
                self._fail()
            # FFmpeg marks a frame that lacks a part, but not the place of whole frames that are gone.
            leaps = self._timeline.highest_ns - highest_ns > HOLE_STEPS * self._step_ns
            if leaps and place and packet.pos and not is_continuous(self._file, place, packet.pos):
                self._fail()
            place = packet.pos if self._container.format.name == TRANSPORT_STREAM else None
            held.append(packet)
            if len(held) > _HELD_PACKETS:
                yield held.popleft()
        yield from held

    def _stored(self) -> Iterator[tuple[av.Packet[Any], int | None]]:
        """The stream's packets, with the times that the container has for them."""
        kind, end, skipped = self._container.format.name, 0, False
        for packet in self._demux():
            tick = packet.dts if packet.pts is None or kind in _NO_DISPLAY_TIMES else packet.pts
            tick_s = float(packet.time_base or 0)
            if tick is not None:
                first_s, last_s = self.span_s
                self.span_s = min(first_s, tick * tick_s), max(last_s, (tick + (packet.duration or 0)) * tick_s)
            skipped |= bool(end and packet.pos and has_skipped(kind, end, packet.pos))
            end = max(end, packet.pos or 0) + packet.size  # the packets of one block share its place
            if packet.stream is self._stream:
                yield packet, None if tick is None else round(tick * tick_s * NS_PER_S)
                if skipped:
                    self._fail()
                skipped = False

    def _demux(self) -> Iterator[av.Packet[Any]]:
        errors = 0
        while errors < _MOST_ERRORS:
            try:
                for packet in self._container.demux():
                    if packet.size:
                        errors = 0
                        yield packet
                return
            except av.FFmpegError:
                errors, self.damaged = errors + 1, True
                self._fail()
