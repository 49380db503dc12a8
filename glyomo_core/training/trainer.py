"""The training loop."""

from __future__ import annotations

import hashlib
import itertools
import math
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import torch
from torch.utils.data import DataLoader
from tqdm import tqdm

from glyomo_core.appearance.card import ModelCard
from glyomo_core.errors import InputError, ModelError
from glyomo_core.training.batches import Batch, Batches
from glyomo_core.training.checkpoint import Progress, resume, save_checkpoint
from glyomo_core.training.clips import Source, load_clips
from glyomo_core.training.curves import write_curves
from glyomo_core.training.design import Design
from glyomo_core.training.mining import mine
from glyomo_core.training.optimiser import Optimiser
from glyomo_core.training.recipe import Recipe, RunFiles
from glyomo_core.training.replay import read_actors
from glyomo_core.training.samples import Sampler
from glyomo_core.training.student import Student
from glyomo_core.training.team import Team
from glyomo_core.training.weights import AnyNetwork, build, load_weights, write_tensors

_WARM_UP_STEPS = 100
_FINE_TUNING_PACE = 0.5
_BATCHES_AHEAD = 8
_CURVE_POINTS = 50
_CHECKPOINT_S = 60.0
_MOST_VARIETY = 8000
_STEPS_A_MINUTE = 200  # a guess, which only decides how many targets are rendered


def train(recipe: Recipe, sources: Sequence[Source], files: RunFiles, team: Team) -> None:
    """Train, or go on from the checkpoint, saving the weights along the way."""
    torch.manual_seed(recipe.seed)
    cv2.setNumThreads(1)  # crops are too small to share out, and its pool does not survive a fork
    network, card = load_weights(recipe.start) if isinstance(recipe.start, Path) else build(recipe.start)
    network.to(team.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    card, optimiser = _with_history(card, recipe, sources), Optimiser(network)
    run = hashlib.sha256(repr((card, [_lessons(source) for source in sources])).encode()).hexdigest()
    progress = resume(network, optimiser, run, files.checkpoint)
    if progress.step and team.leads:
        tqdm.write(f"Going on from step {progress.step}")
    batches = _batches(recipe, sources, card, team, progress.step)
    for _ in _steps(network, optimiser, batches, recipe, progress, team):
        if team.leads:
            save_checkpoint(network, optimiser, progress, files.checkpoint)
            note = "" if _done(recipe, progress) >= 1 else f" (stopped at step {progress.step})"
            told = replace(card, training_command=card.training_command + note)
            write_tensors(network.state_dict(), told.metadata(), files.weights)
            write_curves(progress.curves, files.table, files.picture)


def _lessons(source: Source) -> object:
    """All of a source that decides what is learnt, but not where it lies: a run may be moved."""
    truth = source.truth and (source.truth.frames, source.truth.labelled_frames, source.truth.classes)
    return source.path.name, source.footage.fps, source.reading, source.boxes, truth


def _with_history(card: ModelCard, recipe: Recipe, sources: Sequence[Source]) -> ModelCard:
    labelled = sum(source.truth is not None for source in sources)
    data = f"{labelled} labelled clips, {len(sources) - labelled} background clips, synthetic landscapes and targets"
    return replace(
        card,
        training_data=data if card.training_data in ("", data) else f"{card.training_data}; then {data}",
        training_command="; ".join(filter(None, (card.training_command, recipe.command))),
    )


def _batches(recipe: Recipe, sources: Sequence[Source], card: ModelCard, team: Team, first: int) -> Iterator[Batch]:
    with team.leader_first():
        clips = load_clips(sources, recipe.cache, recipe.cache_bytes)
    empty = {source.path for source in sources if source.truth is None}
    labelled, backgrounds = ([clip for clip in clips if (clip.path in empty) == wanted] for wanted in (False, True))
    if not labelled:
        raise InputError("no frame of the training footage is labelled")
    steps = min(recipe.steps or math.inf, _STEPS_A_MINUTE * (recipe.minutes or math.inf))
    variety = math.ceil(min(_MOST_VARIETY, 2 * steps))
    sampler = Sampler(labelled, backgrounds, Design(**card.network), recipe.seed, variety)
    if isinstance(recipe.start, Path) and not Design(**card.network).is_paper:
        sampler.replay(read_actors())
        sampler.add_traps(mine(load_weights(recipe.start)[0].to(team.device).eval(), card.strides[0], clips))
    cores = max(1, cv2.getNumberOfCPUs() // team.size)
    workers = max(1, min(16, cores - 1 if team.device.type == "cuda" else cores // 3))
    torch.set_num_threads(min(torch.get_num_threads(), max(1, cores - workers)))
    batches = Batches(sampler, card, (recipe.seed, team.rank))
    if sys.platform != "linux":  # without a fork, each worker would be sent a copy of all the footage
        return map(batches.__getitem__, itertools.count(first))
    ahead = max(2, _BATCHES_AHEAD // workers)
    sharing = {"num_workers": workers, "prefetch_factor": ahead, "multiprocessing_context": "fork"}
    return iter(DataLoader(batches, None, sampler=itertools.count(first), **sharing))  # type: ignore[arg-type]


def _done(recipe: Recipe, progress: Progress) -> float:
    """The share of the run."""
    return max(progress.step / (recipe.steps or math.inf), progress.seconds / 60 / (recipe.minutes or math.inf))


def _steps(
    network: AnyNetwork, optimiser: Optimiser, batches: Iterator[Batch], recipe: Recipe, progress: Progress, team: Team
) -> Iterator[None]:
    """Yields whenever it is time to save, and at the end."""
    student, sums = team.sharing(Student(network)), Counter[str]()
    top_pace = _FINE_TUNING_PACE if isinstance(recipe.start, Path) else 1.0
    started, saved_s, done = time.monotonic() - progress.seconds, progress.seconds, _done(recipe, progress)
    layout = "training: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1, initial=min(1, done), bar_format=layout, disable=None if team.leads else True) as bar:
        while done < 1:
            parts = student(Batch(*(tensor.to(team.device) for tensor in next(batches))))
            loss = torch.stack(list(parts.values())).sum()
            if not loss.isfinite():
                raise ModelError(f"training diverged at step {progress.step + 1}")
            network.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            progress.step += 1
            optimiser.step(top_pace * min(progress.step / _WARM_UP_STEPS, 1.0, 0.005 + 1.3 * (1 - done)))
            progress.seconds = team.leaders(time.monotonic() - started)
            sums.update({f"{name}_loss": part.item() for name, part in parts.items()}, steps=1)
            before, done = done, _done(recipe, progress)
            bar.update(min(1, done) - bar.n)
            due = progress.seconds - saved_s > _CHECKPOINT_S
            if due or int(done * _CURVE_POINTS) > int(before * _CURVE_POINTS):
                count = sums.pop("steps")
                means = {name: round(total / count, 4) for name, total in sums.items()}
                progress.curves.append({"step": progress.step, "minutes": round(progress.seconds / 60, 2), **means})
                sums, saved_s = Counter(), progress.seconds
                yield
    if team.leads and progress.curves:
        means_text = ", ".join(f"{k.replace('_', ' ')} {v:.3f}" for k, v in progress.curves[-1].items() if "loss" in k)
        tqdm.write(f"step {progress.step}: {means_text}")
    yield
