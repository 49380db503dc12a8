"""Which network a model is, and what it is to be shown."""

from __future__ import annotations

from dataclasses import dataclass

from glyomo_core.results import CLASSES

NETWORKS = ("default", "paper-global", "paper-local")

_PAPER_VIEW_PX, _PAPER_ROI_PX = 640, 300


@dataclass(frozen=True)
class Design:
    name: str = "default"
    width: float = 1.0
    extra_head: bool = True
    ghost: bool = True
    attention: bool = True
    """These three are the paper's switches (Table IV)."""
    helpers: bool = False
    """Whether the default network has its scout and its namer. Models of format 1 have not."""

    @property
    def is_paper(self) -> bool:
        return self.name != "default"

    @property
    def classes(self) -> tuple[str, ...]:
        return CLASSES[:1] if self.is_paper else CLASSES

    @property
    def crops_px(self) -> tuple[int, ...]:
        """The sides of the training crops, which the batches take in turn.

        The paper's network sees far and takes means over its whole input, so it must meet large ones too.
        """
        return (128, 128, 256, 128, 128, 384) if self.is_paper else (128,)

    @property
    def enlargement(self) -> float:
        """Of a finished crop, as the local model's ROI is enlarged."""
        return _PAPER_VIEW_PX / _PAPER_ROI_PX if self.name == "paper-local" else 1.0

    def shrinkage(self, frame_px: int) -> float:
        """The zoom at which it is shown a frame with that longer side."""
        return _PAPER_VIEW_PX / frame_px if self.name == "paper-global" else 1.0
