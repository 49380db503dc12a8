"""The model card: what a model file says about itself, as JSON under one metadata key."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from glyomo_core.errors import ModelError

KEY = "glyomo"
SCOUT_KEY, NAMER_KEY = "glyomo_scout", "glyomo_namer"
"""Each may hold a further ONNX graph, so that a model is still one file."""
FORMAT_VERSION = 2
LAYOUT = "uint8 NCHW, aligned grey frames, newest first"


@dataclass(frozen=True)
class ModelCard:
    classes: tuple[str, ...]
    lags_s: tuple[float, ...]
    """The age of each input frame, so also their number."""
    strides: tuple[int, ...]
    largest_px: int
    """The largest target that it was taught."""
    training_data: str
    training_command: str
    network: Mapping[str, Any] = field(default_factory=dict)
    """What training needs to build it again. Format 1 lacks it, and had one network."""
    input_layout: str = LAYOUT
    format_version: int = FORMAT_VERSION

    def metadata(self) -> dict[str, str]:
        return {KEY: json.dumps(asdict(self))}

    @classmethod
    def read(cls, metadata: Mapping[str, str], origin: object) -> ModelCard:
        """`origin` names the file in errors."""
        if KEY not in metadata:
            raise ModelError(
                f"{origin}: not a glyomo model: it has no model card, nor the metadata of an Ultralytics export"
            )
        try:
            fields = json.loads(metadata[KEY])
            if (version := fields["format_version"]) not in range(1, FORMAT_VERSION + 1):
                raise ModelError(f"{origin}: the model is of format {version}; this glyomo reads 1 to {FORMAT_VERSION}")
            for name, kind in (("classes", str), ("lags_s", float), ("strides", int)):
                fields[name] = tuple(map(kind, fields[name]))
            card = cls(**{**fields, "format_version": FORMAT_VERSION})
        except ModelError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{origin}: the model card is damaged: {error}") from error
        if (
            card.input_layout != LAYOUT
            or min(card.strides, default=0) < 1
            or not card.classes
            or card.lags_s[:1] != (0,)
        ):
            raise ModelError(f"{origin}: the model card describes an input or output that glyomo does not use")
        return card


def embedded(key: str, graph: bytes) -> dict[str, str]:
    return {key: base64.b64encode(graph).decode()}


def embedded_graph(metadata: Mapping[str, str], key: str) -> bytes | None:
    return base64.b64decode(metadata[key]) if key in metadata else None
