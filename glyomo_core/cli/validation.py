"""Scores the held-out clips with the model that a training run began with and the one that it made."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from glyomo_core.cli.inputs import suited
from glyomo_core.cli.labelling import LabelledClip
from glyomo_core.cli.scoring import Job, score_clips
from glyomo_core.cli.terminal import Failures
from glyomo_core.config import Config
from glyomo_core.errors import InputError
from glyomo_core.evaluation.matching import CENTRE
from glyomo_core.evaluation.outcome import Outcome, shown
from glyomo_core.io.files import writing
from glyomo_core.training.design import Design
from glyomo_core.training.export import export
from glyomo_core.training.recipe import Recipe, RunFiles
from glyomo_core.training.weights import load_weights

_COLUMNS = {"precision": ".3f", "recall": ".3f", "f1": ".3f", "stray": ".3f", "false_tracks": "d"}


def validate(clips: Sequence[LabelledClip], recipe: Recipe, files: RunFiles) -> str:
    """Writes the figures and returns a table of them. A run from scratch is compared with the shipped model."""
    design = Design(**load_weights(files.weights)[1].network)
    with tempfile.TemporaryDirectory() as folder:
        before = Path(folder, "before.onnx") if isinstance(recipe.start, Path) else None
        if before and isinstance(recipe.start, Path):
            export(recipe.start, before)
        models = {"before": str(before or ""), "after": str(files.model)}
        scores = {name: _figures(clips, _config(design, model), Path(folder)) for name, model in models.items()}
    with writing(files.scores) as partial:
        partial.write_text(json.dumps({"clips": [each.clip.name for each in clips], **scores}, indent=1) + "\n")
    rows = [("held out", *_COLUMNS)]
    rows += [(name, *(shown(own[key], spec) for key, spec in _COLUMNS.items())) for name, own in scores.items()]
    lines = ["".join([row[0].ljust(8), *(cell.rjust(14) for cell in row[1:])]) for row in rows]
    if (scores["after"]["f1"] or 0) < (scores["before"]["f1"] or 0):
        lines.append("The new model is worse on these clips. Check the labels, or train for longer or on more footage.")
    return "\n".join(lines)


def _config(design: Design, model: str) -> Config:
    if design.name == "paper-local":
        return Config.preset("paper").replace(local_model=model)
    if design.name == "paper-global":
        return Config.preset("paper").replace(model=model, local_search=False)
    return Config(model=model)


def _figures(clips: Sequence[LabelledClip], config: Config, out: Path) -> Any:
    failures = Failures()
    scored = list(
        score_clips(
            [Job(each, CENTRE, suited(config, each.clip.path, each.fps), out) for each in clips], 1, failures.add
        )
    )
    if not scored:
        raise InputError("no held-out clip could be scored")
    return Outcome(scored, CENTRE, config, failures.lines).metrics["overall"]
