"""The appearance stage: the global and the local model, which are usually the same one."""

from __future__ import annotations

from collections.abc import Sequence

from glyomo_core.appearance.layout import Scenery
from glyomo_core.appearance.model import Found, Model
from glyomo_core.appearance.shipped import model_files
from glyomo_core.config import Config
from glyomo_core.errors import ModelError
from glyomo_core.evidence import Candidate
from glyomo_core.frames import History, Pyramid
from glyomo_core.geometry import Image
from glyomo_core.results import Window


class Appearance:
    def __init__(self, config: Config) -> None:
        self._files = model_files(config)
        self._models = {path: Model(path, config) for path in dict.fromkeys(self._files.values())}
        first, *others = self._models.values()
        self.classes, self.backend_name = first.layout.classes, first.backend_name
        if others and others[0].layout.classes != self.classes:
            raise ModelError(f"{self._files['local']}: its classes differ from those of {self._files['global']}")
        self.optics = {mode: self._models[path].layout.optics for mode, path in self._files.items()}
        self.span_s = max(model.layout.lags_s[-1] for model in self._models.values())
        """The age of the oldest frame that it looks at."""
        self.namer = self._models[self._files["local"]].namer

    def find(self, history: History, frame: Image, windows: Sequence[Window], least_score: float) -> list[Candidate]:
        """What the models see in the windows of the newest frame, in the windows' order."""
        colour = Pyramid(frame) if frame.ndim == 3 else history.back(0).pyramid
        found: Found = {}
        for path, model in self._models.items():
            if own := [window for window in windows if self._files[window.mode] == path]:
                found |= model.find(Scenery(history.at(model.layout.lags_s), colour), own, least_score)
        return [candidate for window in dict.fromkeys(windows) for candidate in found[window]]
