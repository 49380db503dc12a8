"""Runs the namer, which tells the class of a tracked target from its portraits."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from glyomo_core.appearance.backends import Backend, BackendError, read_model
from glyomo_core.appearance.backends.base import ModelFile
from glyomo_core.appearance.card import NAMER_KEY, embedded_graph
from glyomo_core.appearance.layout import Layout
from glyomo_core.errors import ModelError
from glyomo_core.frames import PORTRAIT_PX
from glyomo_core.geometry import Image


class Namer:
    """It takes one target at a time, as a backend may compile anew for each size of batch."""

    def __init__(self, backend: Backend, lags_s: tuple[float, ...]) -> None:
        self._backend, self.lags_s = backend, lags_s

    @classmethod
    def of(cls, model: ModelFile, layout: Layout, kind: type[Backend]) -> Namer | None:
        """That of a model, if it has one."""
        try:
            if not (graph := embedded_graph(model.metadata, NAMER_KEY)):
                return None
            namer = cls(kind(read_model(model.path, graph), 1), layout.lags_s)
            shape = namer.name([np.zeros((len(layout.lags_s), PORTRAIT_PX, PORTRAIT_PX), np.uint8)]).shape
        except BackendError:
            raise
        except Exception:  # whatever the runtime raises
            shape = ()
        if shape != (1, len(layout.classes)):
            raise ModelError(f"{model.path}: its namer is damaged, or does not fit its card")
        return namer

    def name(self, portraits: Sequence[Image]) -> Image:
        """The class shares, for each stack of one target's portraits."""
        logits = np.stack([self._backend.run(np.stack([each]))[0].copy() for each in portraits])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))
