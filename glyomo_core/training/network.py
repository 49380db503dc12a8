"""The default network: a small single-stage detector with one anchor-free head at stride 4."""

from __future__ import annotations

from torch import Tensor, nn
from torch.nn import functional

from glyomo_core.training.head import head
from glyomo_core.training.layers import LAGS_S, conv
from glyomo_core.training.namer import Namer
from glyomo_core.training.scout import Scout
from glyomo_core.training.stem import Stem


class Network(nn.Module):
    """uint8 (N, frames, H, W) to float (N, channels, H / 4, W / 4); H and W are multiples of 16."""

    strides = (4,)

    def __init__(self, classes: int, width: float, helpers: bool) -> None:
        super().__init__()
        first, fine, middle, coarse = (max(1, round(full * width / 8)) * 8 for full in (16, 32, 48, 64))
        self.down4 = nn.Sequential(Stem(len(LAGS_S), first, 4), nn.ReLU(inplace=True), conv(first, fine, stride=2))
        self.down8 = conv(fine, middle, stride=2)
        self.down16 = conv(middle, coarse, stride=2)
        self.context = nn.Sequential(conv(coarse, coarse), conv(coarse, coarse))
        self.up8 = conv(coarse, middle, kernel=1)
        self.up4 = conv(middle, fine)
        self.mix = conv(fine, fine, kernel=1)
        self.head = head(fine, classes)
        # They are stored and trained with it, and run apart from it.
        self.scout = Scout() if helpers else None
        self.namer = Namer(classes) if helpers else None

    def forward(self, frames: Tensor) -> Tensor:
        fine = self.down4(frames.float())
        middle = self.down8(fine)
        coarse = self.down16(middle)
        middle = middle + functional.interpolate(self.up8(coarse + self.context(coarse)), scale_factor=2)
        fine = fine + functional.interpolate(self.up4(middle), scale_factor=2)
        cells: Tensor = self.head(self.mix(fine))
        return cells
