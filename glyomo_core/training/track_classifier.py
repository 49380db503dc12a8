"""Fits the track classifier to the tracks that the real pipeline yields."""

from __future__ import annotations

import math
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch.nn import functional
from tqdm import tqdm

from glyomo_core.appearance.card import CLASSIFIER_KEY
from glyomo_core.config import Config
from glyomo_core.detector import Detector
from glyomo_core.geometry import Box, Image
from glyomo_core.io.labels.scenes import declared_scenes
from glyomo_core.results import CLASSES
from glyomo_core.tracking.classifier import Classifier
from glyomo_core.tracking.record import feature_kinds
from glyomo_core.training.clips import Clip
from glyomo_core.training.export import export
from glyomo_core.training.rehearsals import rehearse
from glyomo_core.training.samples import Sampler
from glyomo_core.training.staging import Truth
from glyomo_core.training.weights import read_tensors, write_tensors

_BACKGROUND_SHARE = 0.2  # of the films
_PRIORS = (0.24, 0.14, 0.14, 0.48)  # of each class and of clutter, among the tracks that a new site yields
_HIDDEN, _STEPS, _BATCH = 48, 2500, 512
_LOOKS_NOISE, _PATH_NOISE = 0.3, 0.1  # deviations of each feature: a new site's differ a little from all that was seen
_BLUR_PX, _SHAPE_PX, _MOST_SWAPPED = 4.5, 7.0, 0.5
_ANCHOR_ROWS = 20000  # a refit needs this many of its own to count as much as the classifier that it starts from
_SIZE_BINS_PX = (3.5, 4.2, 5, 6, 8, 12, 20)
_FOLDS = 3
_LEAST_ROWS = 200  # of each class, to fit one from scratch


@dataclass(frozen=True)
class Examples:
    """A row for each time that a track was classified."""

    features: Image
    shares: Image
    """Of each class and of clutter."""
    real: Image
    """False for what was pasted in."""
    sizes_px: Image
    clips: Image
    """The number of the clip."""

    def __getitem__(self, rows: Image) -> Examples:
        return Examples(*(column[rows] for column in vars(self).values()))


def add_classifier(weights: Path, clips: Sequence[Clip], sampler: Sampler, films: int, seed: int) -> None:
    """Fit one to the networks in that file, and store it there. A new one is held close to the one that it had."""
    tensors, metadata = read_tensors(weights)
    start = Classifier.from_json(metadata[CLASSIFIER_KEY], len(CLASSES)) if CLASSIFIER_KEY in metadata else None
    with tempfile.TemporaryDirectory() as folder:
        export(weights, model := Path(folder, "model.onnx"))
        examples = collect(model, clips, sampler, range(films), seed)
    if not examples or not (start or examples.shares.sum(axis=0).min() >= _LEAST_ROWS):
        tqdm.write("So short a run gives too few tracks to fit the track classifier.")
        return
    known = declared_scenes([clip.path for clip in clips])
    scenes = np.array([known.get(clip.path, clip.path.stem.rstrip("0123456789")) for clip in clips])[examples.clips]
    write_tensors(tensors, metadata | {CLASSIFIER_KEY: fit(examples, scenes, start, seed).to_json()}, weights)


def collect(model: Path, clips: Sequence[Clip], sampler: Sampler, films: range, seed: int) -> Examples | None:
    """Runs the model over rehearsals, with no classifier, so that clutter is followed too."""
    detector = Detector(
        Config(model=str(model), track_classifier=False, max_tracks=12, motion_detector=False, threads=1)
    )
    empty = np.array([not any(clip.labels.values()) for clip in clips])
    kinds = Counter(_kind(clip) for clip in clips)
    odds = np.array(
        [
            math.sqrt(len(clip.labels)) if bare else kinds[_kind(clip)] ** -0.7
            for clip, bare in zip(clips, empty, strict=True)
        ]
    )
    odds *= np.where(
        empty, _BACKGROUND_SHARE / (odds[empty].sum() or 1), (1 - _BACKGROUND_SHARE) / (odds[~empty].sum() or 1)
    )
    rows = []
    for film in tqdm(films, "following tracks", unit="film", disable=None):
        rng = np.random.default_rng((seed, film))
        number = int(rng.choice(len(clips), p=odds / odds.sum()))
        detector.reset()
        for stamp, image, own, added in rehearse(rng, clips[number], sampler):
            detector.update(image, stamp)
            for box, features in detector.track_features():
                rows += [(features, *lesson, box.size, number) for lesson in _lesson(box, own, added)]
    return Examples(*map(np.array, zip(*rows, strict=True))) if rows else None


def _kind(clip: Clip) -> object:
    return clip.path.parent, frozenset(label.name for labels in clip.labels.values() for label in labels)


def _lesson(box: Box, own: list[Truth], added: list[Truth]) -> Iterator[tuple[tuple[float, ...], bool]]:
    """What a box is, and whether that is real."""
    near = [truth for truth in (*own, *added) if truth.box.coincides(box)]
    if not near:
        yield (*(0.0,) * len(CLASSES), 1.0), True
    elif len(near) == 1 and not near[0].ignored:
        truth, real = near[0], near[0] in own
        fits = box.size < 2 * truth.box.size + 6 and (real or box.size > truth.box.size / 2.5)
        if fits or not any(truth.shares):
            yield (*truth.shares, float(not any(truth.shares))), real


def fit(examples: Examples, scenes: Image, start: Classifier | None, seed: int) -> Classifier:
    """`scenes` holds each row's. From scratch, its confidence is scaled to be right on scenes left out."""
    classifier = _fitted(examples, start, seed)
    if start or len(set(scenes.tolist())) < _FOLDS:
        return classifier
    logs, weights = np.log(out_of_fold(examples, scenes, seed) + 1e-9), _weights(examples)

    def loss(sharpness: float) -> float:
        each = functional.cross_entropy(torch.tensor(sharpness * logs), torch.tensor(examples.shares), reduction="none")
        return float(each.numpy() @ weights)

    return Classifier(classifier.hidden, classifier.last * minimize_scalar(loss, bounds=(0.3, 1.5)).x)


def out_of_fold(examples: Examples, scenes: Image, seed: int) -> Image:
    """Each row's probabilities, by a classifier that was fitted to other scenes."""
    folds, probabilities = np.unique(scenes, return_inverse=True)[1] % _FOLDS, np.empty(examples.shares.shape)
    for held in (folds == fold for fold in range(_FOLDS)):
        probabilities[held] = _fitted(examples[~held], None, seed).probabilities(examples.features[held])
    return probabilities


def _weights(examples: Examples) -> Image:
    """Each class gets its prior. Within it, what is real and what was pasted share by the roots of their numbers.

    The flying classes also get the same spread of sizes. The footage's birds are its smallest, but any may be far.
    """
    columns = []
    for shares in examples.shares.T:
        parts = [shares * (examples.real == real) for real in (False, True)]
        own = parts[0] / math.sqrt(parts[0].sum() + 1) + parts[1] / math.sqrt(parts[1].sum() + 1)
        columns.append(own / (own.sum() + 1e-9))
    bins = np.digitize(examples.sizes_px, _SIZE_BINS_PX)
    spreads = np.array([np.bincount(bins, column) for column in columns[:-1]]) + 0.01
    factors = [*(spreads.mean(axis=0) / spreads)[:, bins], 1]
    weights = np.sum([prior * own * by for prior, own, by in zip(_PRIORS, columns, factors, strict=True)], axis=0)
    return np.asarray(weights / weights.sum())


def _unbiased(examples: Examples) -> Callable[[np.random.Generator, Image], Image]:
    """Gives the features of some rows, with two false clues to the class taken out of those of real targets.

    In real footage the place gives the class away. So a target takes what tells of its place from another of its
    size. The networks also know these targets by sight, which for a blur no new site repeats. So a blur often takes
    its class scores from another too.
    """
    known = np.flatnonzero(examples.real & (examples.shares[:, -1] == 0))
    known = known[np.argsort(examples.sizes_px[known])]
    ranks = np.full(len(examples.real), -1)
    ranks[known] = np.arange(len(known))
    odds = np.interp(examples.sizes_px, (_BLUR_PX, _SHAPE_PX), (_MOST_SWAPPED, 0))
    kinds = np.array(feature_kinds(len(CLASSES), examples.features.shape[1]))
    noise = np.where(kinds == "path", _PATH_NOISE, _LOOKS_NOISE) * examples.features.std(axis=0)

    def features(rng: np.random.Generator, rows: Image) -> Image:
        own, real = examples.features[rows], ranks[rows] >= 0
        for kind, swapped in (("place", real), ("class", real & (rng.random(len(rows)) < odds[rows]))):
            near = ranks[rows[swapped]] + rng.normal(0, len(known) / 10, swapped.sum()).astype(int)
            others = examples.features[known[near.clip(0, len(known) - 1)]]
            own[np.ix_(swapped, kinds == kind)] = others[:, kinds == kind]
        return np.asarray(own + noise * rng.normal(size=own.shape))

    return features


def _fitted(examples: Examples, start: Classifier | None, seed: int) -> Classifier:
    rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    mean, deviation = examples.features.mean(axis=0), examples.features.std(axis=0) + 0.05
    features, shares = _unbiased(examples), torch.tensor(examples.shares).float()
    if start:
        hidden = np.vstack([start.hidden[:-1] * deviation[:, None], mean @ start.hidden[:-1] + start.hidden[-1]])
        layers = [torch.tensor(layer).float() for layer in (hidden, start.last)]
    else:
        shapes = ((len(mean) + 1, _HIDDEN), (_HIDDEN + 1, shares.shape[1]))
        layers = [0.1 * torch.randn(shape, generator=generator) for shape in shapes]
    anchors = [layer.clone() * bool(start) for layer in layers]
    pull = 1e-3 * (1 + _ANCHOR_ROWS / len(shares) * 10 if start else 0.3)
    optimiser = torch.optim.Adam([layer.requires_grad_() for layer in layers], 5e-3)
    steps = min(_STEPS, 50 + len(shares) // 10)
    for step, rows in enumerate(rng.choice(len(shares), (steps, _BATCH), p=_weights(examples))):
        optimiser.param_groups[0]["lr"] = 5e-3 * (1 - step / steps)
        noisy = torch.tensor((features(rng, rows) - mean) / deviation).float()
        logits = torch.relu(noisy @ layers[0][:-1] + layers[0][-1]) @ layers[1][:-1] + layers[1][-1]
        drift = sum((layer - anchor).square().sum() for layer, anchor in zip(layers, anchors, strict=True))
        optimiser.zero_grad()
        (functional.cross_entropy(logits, shares[rows]) + pull * drift).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    hidden, last = (layer.detach().double().numpy() for layer in layers)
    scaled = hidden[:-1] / deviation[:, None]
    return Classifier(np.vstack([scaled, hidden[-1] - mean @ scaled]), last)
