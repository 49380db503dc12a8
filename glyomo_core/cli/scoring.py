"""Takes each clip of an evaluation from its files to its score, in one process or several."""

from __future__ import annotations

import dataclasses
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import cv2
from tqdm import tqdm

from glyomo_core.cli.inputs import Clip
from glyomo_core.cli.labelling import LabelledClip
from glyomo_core.cli.outputs import Outputs
from glyomo_core.cli.playback import play, with_progress
from glyomo_core.config import Config
from glyomo_core.detector import Detector
from glyomo_core.errors import InputError, OutputError
from glyomo_core.evaluation.matching import CENTRE, Criterion
from glyomo_core.evaluation.outcome import ScoredClip
from glyomo_core.evaluation.scoring import Answer, ClipScore
from glyomo_core.io.frame import Footage, Frame, Topical
from glyomo_core.io.labels import Truth
from glyomo_core.io.paths import SIGHTINGS_SUFFIX
from glyomo_core.io.table import read_results
from glyomo_core.sightings import journal
from glyomo_core.sightings.coverage import Coverage
from glyomo_core.sightings.watch import Debounce

_LONGEST_STEP_S = 10.0  # frames that are further apart are stills, and the time between them was not watched


@dataclass(frozen=True)
class Job:
    source: LabelledClip
    criterion: Criterion
    config: Config | None
    out: Path
    results: Path | None = None
    every: int = 1
    bar: bool = True
    debounce: Debounce = field(default_factory=Debounce)

    @property
    def clip(self) -> Clip:
        return self.source.clip

    @property
    def table(self) -> Path:
        """The results, to be read or written."""
        return (self.results or self.out) / f"{self.clip.name}.csv"

    @property
    def journal(self) -> Path:
        return self.table.with_name(f"{self.clip.name}{SIGHTINGS_SUFFIX}.jsonl")


def score_clips(jobs: Sequence[Job], processes: int, fail: Callable[[str], None]) -> Iterator[ScoredClip]:
    """In the order of the jobs. A clip's error goes to `fail`, and the others go on."""
    processes = min(processes, len(jobs))
    with ExitStack() as stack:
        done: Iterator[tuple[ScoredClip | None, str]] = map(_score, jobs)
        if processes > 1:
            threads = max(1, cv2.getNumberOfCPUs() // processes)
            pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), cv2.setNumThreads, (threads,))
            stack.callback(pool.shutdown, cancel_futures=True)
            done = pool.map(_score, [_sharing(job, threads) for job in jobs])
        for scored, error in tqdm(done, "clips", len(jobs), leave=False, unit="clip", disable=None):
            if error:
                fail(error)
            if scored:
                yield scored


def _sharing(job: Job, threads: int) -> Job:
    config = job.config and job.config.replace(threads=job.config.threads or threads)
    return dataclasses.replace(job, config=config, bar=False)


def _score(job: Job) -> tuple[ScoredClip | None, str]:
    """The clip's score if there is one, and its line of error if there is one."""
    source = job.source
    try:
        footage = source.open()
        truth = _truth(job, footage)
        score = ClipScore(job.criterion, truth.classes, truth.tight) if truth else ClipScore(job.criterion)
        answers = _detected(job, job.config, footage) if job.config else _stored(job, footage)
        damage = _feed(score, answers, truth, footage, job.every)
        if job.journal.exists():
            score.add_sightings(journal.read(job.journal))
    except (InputError, OutputError) as error:
        return None, job.clip.blamed(error)
    topic = footage.topic if isinstance(footage, Topical) else None
    groups = source.dataset.groups_of(*source.names)
    scored = ScoredClip(job.clip.name, groups, score, not damage, topic, source.labels, source.dataset.origin)
    return scored, job.clip.blamed(damage) if damage else ""


def _truth(job: Job, footage: Footage) -> Truth | None:
    labels = job.source.labels
    if labels and job.table.exists() and labels.exists() and job.table.samefile(labels):
        raise InputError(f"{labels} cannot be both the labels and the results")
    truth = job.source.truth(footage)
    if truth and not truth.tight and job.criterion != CENTRE:
        raise InputError(f"its labels are declared padded, so they cannot be matched by {job.criterion}")
    return truth


def _detected(job: Job, config: Config, footage: Footage) -> Iterator[tuple[Frame, Answer]]:
    outputs = Outputs.named(job.out, job.clip.name, debounce=job.debounce, source=job.clip.path)
    for step in play(_detector(config), footage, outputs, job.every, job.bar):
        yield step.frame, Answer(step.result.detections, step.result.unconfirmed, step.result.mode, step.seconds)


def _stored(job: Job, footage: Footage) -> Iterator[tuple[Frame, Answer]]:
    rows = read_results(job.table, job.source.declaration.classes, job.every)
    if footage.frame_count and max(rows, default=0) >= footage.frame_count:
        raise InputError(f"{job.table} runs to frame {max(rows)}, past the end of the footage")
    for frame in with_progress(footage, job.every, job.clip.name if job.bar else None):
        yield frame, Answer(rows.get(frame.index, ()))


def _feed(
    score: ClipScore, answers: Iterator[tuple[Frame, Answer]], truth: Truth | None, footage: Footage, every: int
) -> InputError | None:
    """Returns the damage that the footage turned out to have, if any."""
    index, coverage = -1, Coverage()
    try:
        for frame, answer in answers:
            interval = coverage.advance(frame.stamp)
            usual = index < 0 or interval.restarted or interval.watched_s >= _LONGEST_STEP_S
            index, step_s = frame.index, every / footage.fps if usual else interval.watched_s
            renumbered = isinstance(footage, Topical) and footage.is_past_a_gap(index)
            labels = truth.in_picture(index, frame.image.shape) if truth and not renumbered else None
            score.add(frame, step_s, answer, labels)
    except InputError as error:
        if index < 0:
            raise
        return error
    if truth:
        truth.check_length(index + 1, index + every)
    return None


@cache
def _detector(config: Config) -> Detector:
    """One a process."""
    return Detector(config)
