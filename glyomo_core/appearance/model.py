"""A loaded model: cuts windows from the recent frames and runs them in batches."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

import cv2

from glyomo_core.appearance.backends import Backend, read_model, with_backend
from glyomo_core.appearance.backends.base import ModelFile
from glyomo_core.appearance.card import SCOUT_KEY, ModelCard, embedded_graph
from glyomo_core.appearance.cells import CellLayout
from glyomo_core.appearance.layout import Layout, Scenery
from glyomo_core.appearance.naming import Namer
from glyomo_core.appearance.scouting import Scouted
from glyomo_core.appearance.ultralytics import UltralyticsLayout, is_ultralytics
from glyomo_core.config import Config
from glyomo_core.errors import GlyomoError, ModelError
from glyomo_core.evidence import VIEW_SHAPES, WINDOW_SHAPES, Candidate, Shape
from glyomo_core.results import Window

_MOST_THREADS = 4  # a frame has too few windows to keep more busy

Found = dict[Window, list[Candidate]]


class _Job(NamedTuple):
    shape: Shape
    windows: list[Window]


class Model:
    """Shares a frame's windows among threads. That beats sharing each layer, which leaves the cutting to one core."""

    def __init__(self, path: Path, config: Config) -> None:
        model = read_model(path)
        self.backend_name, self.layout, self._lanes, self.namer = with_backend(
            config.backend, lambda kind: (kind.name, *_load(model, kind, config))
        )
        self._helpers = ThreadPoolExecutor(len(self._lanes), "glyomo")

    def find(self, scenery: Scenery, windows: Sequence[Window], least_score: float) -> Found:
        """What the network sees in each window of the newest frame. Each lane takes the next job as it comes free."""
        jobs, (own, *others) = self._jobs(windows), self._lanes
        running = [self._helpers.submit(lane.work, scenery, jobs, least_score) for lane in others[: len(jobs) - 1]]
        try:
            found = own.work(scenery, jobs, least_score)
        finally:
            jobs.clear()
            wait(running)
        for future in running:
            found |= future.result()
        return found

    def _jobs(self, windows: Sequence[Window]) -> deque[_Job]:
        """Largest first. Batches would only make the lanes end at different times."""
        groups = defaultdict(list)
        for w in dict.fromkeys(windows):
            groups[self.layout.optics.holding(w.box.w / w.scale, w.box.h / w.scale), w.mode].append(w)
        most = self._lanes[0].batches[-1 if len(self._lanes) == 1 else 0]
        return deque(
            _Job(shape, group[start : start + most])
            for (shape, _), group in sorted(groups.items(), reverse=True)
            for start in range(0, len(group), most)
        )


def _load(model: ModelFile, kind: type[Backend], config: Config) -> tuple[Layout, list[_Lane], Namer | None]:
    threads, one_window = config.threads or min(_MOST_THREADS, cv2.getNumberOfCPUs()), config.search == "switching"
    # On a GPU, lanes would only queue for it, each with its own copy of the engines.
    lanes, each = (1, threads) if one_window or kind.on_gpu else (threads, 1)
    backends = [kind(model, each) for _ in range(lanes)]
    try:
        layout = _layout(backends[0], model.path, VIEW_SHAPES if one_window else WINDOW_SHAPES)
        batches = kind.batches(layout.batches[:1] if one_window else layout.batches)
        # A GPU runs the whole tile in less time than it would take to choose parts of it.
        graph = None if one_window or kind.on_gpu else embedded_graph(model.metadata, SCOUT_KEY)
        scout = read_model(model.path, graph) if graph and config.scout_score else None
        tile = layout.blank(layout.optics.shapes[-1])[:1]
        sweepers = [Scouted(own, kind(scout, 1), config.scout_score, tile) if scout else None for own in backends]
        ready = [_Lane(*pair, layout, batches) for pair in zip(backends, sweepers, strict=True)]
        return layout, ready, Namer.of(model, layout, kind)
    except GlyomoError:
        raise
    except ValueError as error:
        raise ModelError(f"{model.path}: {error}") from error


def _layout(backend: Backend, path: Path, shapes: tuple[Shape, ...]) -> Layout:
    if is_ultralytics(backend.metadata):
        return UltralyticsLayout(backend, shapes)
    return CellLayout(ModelCard.read(backend.metadata, path), shapes)


class _Lane:
    """A backend and its input buffers, for one thread."""

    def __init__(self, backend: Backend, scouted: Scouted | None, layout: Layout, batches: tuple[int, ...]) -> None:
        self._layout, self.batches = layout, batches
        self._backend, self._sweeper = backend, scouted or backend
        self._inputs = {shape: layout.blank(shape) for shape in layout.optics.shapes}
        self._check()

    def _check(self) -> None:
        """This is also where a backend compiles, so that no frame waits for it."""
        for shape, inputs in self._inputs.items():
            batch = inputs[: 2 if 2 in self.batches else self.batches[0]]
            try:
                output = self._backend.run(batch)[-1]
            except GlyomoError:
                raise
            except Exception as error:  # whatever the runtime raises
                raise ValueError(f"the model does not take a {batch.dtype} input of {batch.shape}") from error
            self._layout.check(shape, output)

    def work(self, scenery: Scenery, jobs: deque[_Job], least_score: float) -> Found:
        layout = self._layout
        found: Found = {}
        while True:
            try:
                shape, windows = jobs.popleft()
            except IndexError:
                return found
            batch = self._inputs[shape][: next(count for count in self.batches if count >= len(windows))]
            for window, out in zip(windows, batch, strict=False):
                layout.fill(scenery, window, out)
            swept = windows[0].mode == "global" and shape == layout.optics.shapes[-1]
            for window, output in zip(windows, (self._sweeper if swept else self._backend).run(batch), strict=False):
                found[window] = list(layout.decode(output, shape, window, scenery.frame, least_score))
