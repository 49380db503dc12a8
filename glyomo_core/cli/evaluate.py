"""Score the detector, or stored results, on videos and bags, and show where it fails."""

from __future__ import annotations

import argparse
import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from glyomo_core.cli.inputs import add_inputs, clips_in, suited
from glyomo_core.cli.labelling import add_labels, with_labels
from glyomo_core.cli.outputs import check_source, reason_to_keep
from glyomo_core.cli.settings import add_options, add_settings, config_from, settings_from
from glyomo_core.cli.terminal import Failures, at_least
from glyomo_core.evaluation.matching import REPORTED
from glyomo_core.io.files import blaming_output, check_replaceable, claiming, set_aside, writing
from glyomo_core.io.provenance import Provenance
from glyomo_core.sightings.watch import Debounce

_CRITERIA = {str(criterion): criterion for criterion in REPORTED}
_CANDIDATE_SCORE = 0.05  # low, so that the curves run to their end
_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_labels(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="where metrics.json, report.html and NAME.csv go")
    add("--results", type=Path, metavar="DIR", help="score the NAME.csv files here and run no detector")
    add("--match", choices=_CRITERIA, default="centre", help="what counts as hitting a drone (default: centre)")
    add("--jobs", type=at_least(1), default=1, metavar="N", help="clips scored at once, which raises the latency")
    add_options(parser.add_argument_group("sightings", "What makes an alarm."), Debounce)
    add_settings(parser)


def run(options: argparse.Namespace) -> int:
    from glyomo_core.cli.scoring import Job, score_clips
    from glyomo_core.evaluation.outcome import FORMAT, Outcome
    from glyomo_core.evaluation.report import render_report

    metrics, report = options.out / "metrics.json", options.out / "report.html"
    check_replaceable(metrics, lambda path: FORMAT.encode() in path.read_bytes()[:200])
    check_replaceable(report, lambda path: b'content="glyomo report"' in path.read_bytes()[:200])
    config = None if options.results else config_from(options, candidate_score=_CANDIDATE_SCORE)
    failures, criterion, debounce = Failures(), _CRITERIA[options.match], settings_from(options, Debounce)
    clips = with_labels(clips_in(options.inputs, failures.add), options, failures.add)
    configs = [suited(config, each.clip.path, each.fps) if config and not options.fps else config for each in clips]
    jobs = [
        Job(each, criterion, own, options.out, options.results, options.every, debounce=debounce)
        for each, own in zip(clips, configs, strict=True)
    ]
    if not jobs:
        return failures.status
    with claiming(metrics):
        for job in jobs if config else ():
            check_source(job.table, job.clip.path)
        if not config:
            _warn_of_strangers({job.table: job.clip.path for job in jobs})
        displaces = bool(config) and any(reason_to_keep(job.table, job.clip.path) for job in jobs)
        if scored := list(score_clips(jobs, options.jobs, failures.add)):
            outcome = Outcome(scored, criterion, config, failures.lines, debounce if config else None)
            keep = metrics.exists() and (displaces or not _supersedes(outcome.metrics, metrics))
            with writing(metrics) as new_metrics, writing(report) as new_report:
                with blaming_output(metrics):
                    new_metrics.write_text(json.dumps(outcome.metrics, indent=1) + "\n", encoding="utf-8")
                new_report.write_text(render_report(outcome) + "\n", encoding="utf-8", errors="backslashreplace")
                if keep:
                    aside = set_aside((metrics, report), options.out, "report")
                    _log.warning("the last report scored what this one does not, so it is now in %s", aside)
            print(f"{outcome}\n\nSee where it fails: {report}")
    return failures.status


def _supersedes(new: Mapping[str, Any], stored: Path) -> bool:
    """Whether the new figures cover each clip of the stored ones as fully."""
    try:
        clips = json.loads(stored.read_bytes())["clips"]
        return all(
            new["clips"][name]["topic"] == old["topic"]
            and new["clips"][name]["complete"] >= old["complete"]
            and bool(new["clips"][name]["labels"]) >= bool(old["labels"])
            for name, old in clips.items()
        )
    except (ValueError, KeyError):
        return False


def _warn_of_strangers(footage_of: Mapping[Path, Path]) -> None:
    """No error, since the footage may be a converted copy."""
    for table, footage in footage_of.items():
        if (made := Provenance.read(table)) and made.source and made.is_intact(table) and not made.is_from(footage):
            _log.warning("%s was made from %s, and %s is not that footage", table, made.source, footage)
