"""Trainable weights: a safetensors file that carries the model card. Reading one runs no code."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from glyomo_core.appearance.card import ModelCard
from glyomo_core.errors import ModelError
from glyomo_core.io.files import writing
from glyomo_core.training.design import Design
from glyomo_core.training.layers import LAGS_S
from glyomo_core.training.network import Network
from glyomo_core.training.paper_network import PaperNetwork

AnyNetwork = Network | PaperNetwork


def build(design: Design) -> tuple[AnyNetwork, ModelCard]:
    """An untrained network."""
    count = len(design.classes)
    network: AnyNetwork = (
        PaperNetwork(count, design.width, design.extra_head, design.ghost, design.attention)
        if design.is_paper
        else Network(count, design.width, design.helpers)
    )
    lags_s, largest_px = LAGS_S[:1] if design.is_paper else LAGS_S, max(design.crops_px) // 2
    return network, ModelCard(design.classes, lags_s, network.strides, largest_px, "", "", dataclasses.asdict(design))


def write_tensors(tensors: Mapping[str, Tensor], metadata: dict[str, str], path: Path) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with writing(path) as partial, partial.open("wb") as file:
        file.write(safetensors.torch.save(plain, metadata))
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave an empty file in the last one's place


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    if not path.is_file():
        raise ModelError(f"{path}: no such file")
    try:
        # From bytes, since the library opens no path that is not UTF-8. Its loader for bytes drops the metadata.
        tensors = safetensors.torch.load(data := path.read_bytes())
        return tensors, json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")]).get("__metadata__") or {}
    except (SafetensorError, OSError) as error:
        raise ModelError(f"{path}: not a safetensors file, or cut short") from error


def load_weights(path: Path) -> tuple[AnyNetwork, ModelCard]:
    tensors, metadata = read_tensors(path)
    card = ModelCard.read(metadata, path)
    try:
        network, _ = build(Design(**card.network))
        network.load_state_dict(tensors)
    except (RuntimeError, TypeError) as error:
        raise ModelError(f"{path}: these weights are of another network") from error
    return network, card
