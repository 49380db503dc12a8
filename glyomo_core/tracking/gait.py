"""What a target's path says of its class.

Measured in its own lengths, which need no range, an aircraft is slow and holds its course: 70 m/s is two lengths a
second. A drone or a bird gains or loses a length a second within a second.
"""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from glyomo_core.geometry import IDENTITY, Box, Image, Matrix, Point, project

_SPAN_S, _LEAST_SPAN_S = 2.0, 0.6
_COURSE_S = 0.6
_FIT_EVERY_S = 0.09
_MEMORY_S = 3.0
_STEADY = 0.7  # lengths a second squared
_AIRCRAFT_SPEEDS = (0.3, 6.0)  # lengths a second; slower may be a hover, and faster a drone's cruise


class Gait:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, complex, float]] = deque()
        """Time, place in the scene, and size."""
        self._time_s, self._fitted_s = 0.0, -math.inf
        self._last: Point | None = None
        self._sum = self._weight = 0.0
        self.speed_px_s = math.inf
        """Against the scene, over the last seconds, once it has been seen for long enough."""

    @property
    def steadiness(self) -> float:
        """From -0.5, too agile for an aircraft, to 1, just like one. A shaky camera makes anything look agile."""
        mean = self._sum / self._weight if self._weight else 0.0
        return max(mean, mean / 2)

    @property
    def course(self) -> Point | None:
        """Its mean velocity of late, which is smoother than a filter's, if it has been seen for long enough."""
        recent = [(time_s, place) for time_s, place, _ in self._samples if time_s > self._time_s - _COURSE_S]
        if len(recent) < 3:
            return None
        times, places = np.array(recent).T
        velocity = _slope(times.real - times.real.mean(), places)
        return velocity.real, velocity.imag

    def advance(self, dt: float, camera_motion: Matrix) -> None:
        self._time_s += dt
        if self._last and camera_motion is not IDENTITY:
            self._last = project(camera_motion, self._last)

    def see(self, box: Box) -> None:
        place = self._samples[-1][1] + complex(*box.centre) - complex(*self._last) if self._last else 0j
        self._last = box.centre
        self._samples.append((self._time_s, place, box.size))
        while self._samples[0][0] < self._time_s - _SPAN_S:
            self._samples.popleft()
        if self._time_s - self._fitted_s >= _FIT_EVERY_S:
            kept, self._fitted_s = math.exp((self._fitted_s - self._time_s) / _MEMORY_S), self._time_s
            self._sum, self._weight = kept * self._sum + self._verdict(), kept * self._weight + 1

    def _verdict(self) -> float:
        if len(self._samples) < 4 or self._time_s - self._samples[0][0] < _LEAST_SPAN_S:
            return 0.0
        samples = np.array(self._samples)
        times, places, size = samples[:, 0].real - self._time_s, samples[:, 1], float(samples[:, 2].real.mean())
        # A line and then a parabola, each fitted to what is left.
        times -= times.mean()
        velocity = _slope(times, places)
        self.speed_px_s = abs(velocity)
        bend = times**2 - np.mean(times**2)
        acceleration = abs(2 * bend @ (places - velocity * times) / (bend @ bend))
        steady, jitter = _STEADY * size, 2 * (0.2 + 0.02 * size) / math.sqrt(bend @ bend)
        verdict = min(max(math.log((steady + jitter) / (acceleration + 1e-6)), -1), 1) * steady / (steady + jitter)
        return verdict if verdict < 0 or _AIRCRAFT_SPEEDS[0] < abs(velocity) / size < _AIRCRAFT_SPEEDS[1] else 0.0


def _slope(centred_times: Image, places: Image) -> complex:
    return complex(centred_times @ places / (centred_times @ centred_times))
