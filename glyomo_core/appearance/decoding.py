"""From the network's cells to boxes in the source image."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np

from glyomo_core.evidence import WINDOW_EDGE_PX, Candidate
from glyomo_core.geometry import COINCIDENT_PX, Box, Image
from glyomo_core.results import Window

BOX_CHANNELS = 5  # the object logit, two offsets and two sizes; the class logits follow

_FEW_PEAKS, _CELLS_A_PEAK = 4, 200  # bounds the time that snow can take
_VOTED_LOG_CELLS, _VOTE_CELLS, _VOTER_LOGITS = math.log(3), 2, 1.5
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def decode(cells: Image, stride: int, window: Window, frame: Box, least_score: float) -> Iterator[Candidate]:
    """The local maxima of one window's (channels, rows, columns) output."""
    logits, least_logit = cells[0], math.log(least_score / (1 - least_score + 1e-9))
    if not logits.max() >= least_logit:
        return
    peaks = np.flatnonzero(logits >= np.maximum(cv2.dilate(logits, _NEIGHBOURS), least_logit))
    unit, accepts = stride * window.scale, acceptor(window, frame)
    best = peaks[np.argsort(-logits.flat[peaks], kind="stable")[: _FEW_PEAKS + logits.size // _CELLS_A_PEAK]]
    rows, columns = np.divmod(best, logits.shape[1])
    for row, column, cell in zip(rows.tolist(), columns.tolist(), cells[:, rows, columns].T.tolist(), strict=True):
        logit, dx, dy, log_w, log_h, *class_logits = cell
        if max(log_w, log_h) > _VOTED_LOG_CELLS:
            dx, dy, log_w, log_h = _voted(cells, row, column)
        centre = (window.box.x + (column + 0.5 + dx) * unit, window.box.y + (row + 0.5 + dy) * unit)
        w, h = (unit * math.exp(min(max(log, -2), 5)) for log in (log_w, log_h))
        box = Box.around(centre, w, h)
        if accepts(box):
            top = max(class_logits)
            odds = [math.exp(value - top) for value in class_logits]
            shares = tuple(odd / sum(odds) for odd in odds)
            yield Candidate(box.intersection(frame), 1 / (1 + math.exp(-logit)), "appearance", shares)


def _voted(cells: Image, row: int, column: int) -> list[float]:
    """The mean box of a peak and the cells around it, each by its odds. A large target's peak is a plateau."""
    top, left = max(0, row - _VOTE_CELLS), max(0, column - _VOTE_CELLS)
    near = cells[:BOX_CHANNELS, top : row + _VOTE_CELLS + 1, left : column + _VOTE_CELLS + 1]
    rows, columns = np.nonzero(near[0] >= cells[0, row, column] - _VOTER_LOGITS)
    voters = near[:, rows, columns]
    voters[1:3] += columns + left - column, rows + top - row
    odds = np.exp(voters[0] - cells[0, row, column])
    return list((voters[1:] @ odds / odds.sum()).tolist())


def acceptor(window: Window, frame: Box) -> Callable[[Box], bool]:
    """Tells whether this window, and not a neighbouring or a finer one, is the one to report a box."""
    trusted = _trusted(window, frame)
    return lambda box: box.size >= window.least_px and trusted.contains(box.centre)


def _trusted(window: Window, frame: Box) -> Box:
    """The window less its margin, but for the sides that are the frame's own."""
    box, edge = window.box, WINDOW_EDGE_PX * window.scale
    left, top = (start + edge if start > 0 else 0 for start in (box.x, box.y))
    right = box.x + box.w - edge if box.x + box.w < frame.w else frame.w
    bottom = box.y + box.h - edge if box.y + box.h < frame.h else frame.h
    return Box(left, top, right - left, bottom - top)


def suppress(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The best of each target, best first. Centres decide: the IoU of boxes a few pixels wide is mostly noise."""
    ranked = sorted(candidates, key=lambda candidate: -candidate.score)
    lefts = np.array([candidate.box.x for candidate in ranked]) - COINCIDENT_PX
    rights = lefts + [candidate.box.w + 2 * COINCIDENT_PX for candidate in ranked]
    kept = dict(enumerate(ranked))
    # Only boxes that overlap from left to right need be compared, which in a crowd is few of them.
    for better, worse in np.argwhere(np.triu((lefts[:, None] <= rights) & (rights[:, None] >= lefts), 1)).tolist():
        if better in kept and ranked[better].box.coincides(ranked[worse].box):
            kept.pop(worse, None)
    return list(kept.values())
