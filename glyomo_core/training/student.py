"""A model's networks as one module from a batch to its losses, which is what several GPUs can share."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from glyomo_core.training.batches import Batch
from glyomo_core.training.loss import losses, namer_loss, scout_loss
from glyomo_core.training.network import Network
from glyomo_core.training.weights import AnyNetwork

_HAS_BFLOAT16 = hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Student(nn.Module):
    def __init__(self, network: AnyNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        network, cells = self.network, _run(self.network, batch.stacks)
        parts = losses(cells, batch.goals, batch.labelled)
        if isinstance(network, Network) and network.scout and network.namer:
            parts["scout"] = scout_loss(_run(network.scout, batch.stacks), cells, batch.goals, batch.labelled)
            parts["namer"] = namer_loss(_run(network.namer, batch.portraits), batch.shares)
        return parts


def _run(network: nn.Module, images: Tensor) -> Tensor:
    """In bfloat16 on a processor that has it, where that nearly halves the time."""
    with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
        output: Tensor = network(images)
    return output.float()
