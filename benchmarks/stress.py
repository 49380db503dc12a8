"""How many seeded synthetic scenes of each hard kind the detector passes.

python benchmarks/stress.py FOOTAGE SCENES [--seeds 0 20] [detector settings]
"""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from stress_scenes import FPS, build, write

from glyomo_core import Detection, Detector
from glyomo_core.cli.settings import add_settings, config_from
from glyomo_core.evaluation.matching import CENTRE, Criterion, match
from glyomo_core.evaluation.ranking import Ranking, curve
from glyomo_core.io.footage import open_footage
from glyomo_core.io.labels import Label, read_truth

_PROMPT_FRAMES = FPS // 2


@dataclass(frozen=True)
class Run:
    rows: list[Detection]
    targets: dict[str, list[tuple[Label, Detection | None]]]
    """Each target's labels, from its first frame, with the detection that hit each."""
    large: Ranking
    """Of the boxes of any class, against the targets of 8 px and more."""

    def hits(self, target: str = "0") -> list[Detection]:
        return [hit for _, hit in self.targets[target] if hit]

    def prompt(self, target: str = "0") -> bool:
        return any(hit for _, hit in self.targets[target][: _PROMPT_FRAMES + 1])

    def held(self, target: str = "0", start: int = 0) -> float:
        frames = self.targets[target][start:]
        return sum(hit is not None for _, hit in frames) / len(frames)

    def keeps_id(self, target: str = "0") -> bool:
        """One id early in the scene and in its last frames. Between them, targets may be one blur."""
        frames = self.targets[target]
        before, after = (
            {hit.track_id for _, hit in end if hit} for end in (frames[: len(frames) // 3 + 5], frames[-5:])
        )
        return len(before) == 1 and before == after

    def f1(self) -> float:
        claims = sum(row.label == "drone" for row in self.rows)
        return 2 * sum(hit.label == "drone" for hit in self.hits()) / (claims + len(self.targets["0"]))


_CHECKS: dict[str, dict[str, Callable[[Run], bool]]] = {
    "speck": {
        "reported within 0.5 s": Run.prompt,
        "held in 90% of the frames after 0.5 s": lambda run: run.held(start=_PROMPT_FRAMES) >= 0.9,
        "90% of rows are the target": lambda run: len(run.hits()) >= 0.9 * max(1, len(run.rows)),
    },
    "real": {"F1 0.85": lambda run: run.f1() >= 0.85},
    "wing": {
        "reported in 90% of all frames": lambda run: run.held() >= 0.9,
        "under 10% of its rows say bird": lambda run: 10 * sum(h.label == "bird" for h in run.hits()) < len(run.hits()),
    },
    "empty": {"no drone track": lambda run: not any(row.label == "drone" for row in run.rows)},
    "second": {"reported within 0.5 s": lambda run: run.prompt("1")},
    "five": {"all keep their ids": lambda run: all(map(run.keeps_id, run.targets))},
    "growing": {"keeps its id": Run.keeps_id},
}


def run_scene(detector: Detector, video: Path) -> Run:
    detector.reset()
    footage, run = open_footage(video), Run([], defaultdict(list), Ranking())
    truth = read_truth(video.with_suffix(".csv"), footage, video.stem)
    for frame in footage.frames():
        result, labels = detector.update(frame.image, frame.stamp), truth.of(frame.index) or []
        rows = sorted(result.detections, key=lambda row: -row.score)
        run.large.add(rows, result.unconfirmed, [replace(label, ignored=label.box.size < 8) for label in labels])
        run.rows.extend(rows)
        hits = {id(label): row for row, label in zip(rows, match(rows, labels, CENTRE), strict=True)}
        for label in labels:
            run.targets[label.track].append((label, hits.get(id(label))))
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help="labelled visible clips, for backgrounds and real drones")
    parser.add_argument("scenes", type=Path, help="where the rendered scenes are kept")
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 20), metavar=("FROM", "BELOW"))
    parser.add_argument("--kinds", nargs="+", choices=_CHECKS, default=list(_CHECKS))
    add_settings(parser)
    options = parser.parse_args()
    detector, seeds = Detector(config_from(options)), range(*options.seeds)
    options.scenes.mkdir(parents=True, exist_ok=True)
    boxes: dict[int, list[Ranking]] = defaultdict(list)
    for kind in options.kinds:
        passed = Counter[str]()
        for seed in seeds:
            video = options.scenes / f"{kind}_{seed}.mp4"
            if not video.with_suffix(".csv").exists():
                write(build(kind, seed, options.footage), seed, video)
            run = run_scene(detector, video)
            boxes[seed].append(run.large)
            verdicts = {name: check(run) for name, check in _CHECKS[kind].items()}
            passed.update({**verdicts, "all": all(verdicts.values())})
        parts = "; ".join(f"{name}: {passed[name]}" for name in _CHECKS[kind])
        print(f"{kind}: {passed['all']} of {len(seeds)} ({parts})", flush=True)
    tight = [curve(rankings, Criterion(0.5)).average_precision or 0 for rankings in boxes.values()]
    print(f"boxes: {sum(ap >= 0.7 for ap in tight)} of {len(seeds)} (AP50 of 0.7; mean {sum(tight) / len(tight):.2f})")


if __name__ == "__main__":
    main()
