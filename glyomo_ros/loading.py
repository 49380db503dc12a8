"""Keeps a detector loaded, through engine builds and failures of the backend, and keeps no caller waiting."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from glyomo_core import Config, ConfigError, Detector
from glyomo_core.appearance.backends.builds import watching_builds
from glyomo_ros.health import Verdict

FAILURES_TO_RELOAD, AMONG_FRAMES = 3, 100
"""Not only in a row: a backend may fail on just the window size that a track needs."""
FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 60.0


class _BuildNeededError(ConfigError):
    def __init__(self, build: str) -> None:
        super().__init__(f"that would mean {build}; clean up, set it and configure, or run glyomo doctor with it first")
        self.build = build


def _forbid(build: str) -> None:
    raise _BuildNeededError(build)


class Loader:
    """Loads at once, or raises. `detector` is None while an engine is built or a failing backend is replaced."""

    def __init__(self, config: Config) -> None:
        self.detector: Detector | None = None
        self.verdict: Verdict | None = None
        """Why there is no detector."""
        self.reloads = 0
        self.lock = threading.Lock()
        """The worker updates the detector while the executor may reconfigure it."""
        self._config, self._closed = config, threading.Event()
        self._failures = deque[bool](maxlen=AMONG_FRAMES)
        try:
            with watching_builds(_forbid):
                self.detector = Detector(config)
        except _BuildNeededError as needed:
            self._on_build(needed.build)
            self._start_loading()

    def close(self) -> None:
        """A build that is under way goes on into the cache, or ends with the process. No other begins."""
        self._closed.set()
        self.detector = None

    def reconfigure(self, changes: Mapping[str, Any]) -> None:
        with self.lock, watching_builds(_forbid):
            config = self._config.replace(**changes)
            if self.detector:
                self.detector.reconfigure(config)
            elif any(
                s.reloads_model and getattr(config, s.name) != getattr(self._config, s.name) for s in config.settings()
            ):
                raise ConfigError("the model is not loaded yet; clean up, set it and configure")
            self._config = config

    def note_success(self) -> None:
        self._failures.append(False)

    def note_failure(self, fault: str) -> bool:
        """A lone failure costs only its frame. True if there were more, and the detector is being replaced."""
        self._failures.append(True)
        if sum(self._failures) < FAILURES_TO_RELOAD:
            return False
        with self.lock:
            self.verdict = Verdict(DiagnosticStatus.ERROR, "reloading", f"loading the model again, as {fault}")
            self.detector = None
        self._failures.clear()
        self.reloads += 1
        self._start_loading()
        return True

    def _start_loading(self) -> None:
        threading.Thread(target=self._load_until_done, daemon=True).start()

    def _load_until_done(self) -> None:
        # Even the first try waits, so that a failed detector has let go of the GPU's memory.
        pause_s = FIRST_RETRY_S
        while not self._closed.wait(pause_s):
            try:
                return self._load()
            except Exception as error:  # On this thread it would reach no one.
                message = f"cannot load the model, and will try again: {error}"
                self.verdict = Verdict(DiagnosticStatus.ERROR, "unloaded", message)
            pause_s = min(2 * pause_s, LONGEST_RETRY_S)
        return None

    def _load(self) -> None:
        with watching_builds(self._on_build):
            detector = Detector(self._config)
        with self.lock:
            detector.reconfigure(self._config)  # it may have changed meanwhile
            self.detector, self.verdict = detector, None

    def _on_build(self, build: str) -> None:
        if self._closed.is_set():
            raise ConfigError("the node was cleaned up")
        if build:
            self.verdict = Verdict(DiagnosticStatus.WARN, "building", f"{build}; until it is done, frames are dropped")
