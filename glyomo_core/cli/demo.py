"""Find a tiny drone in a synthetic 1080p scene, and compare with the truth."""

from __future__ import annotations

import argparse
import statistics
from pathlib import Path

from glyomo_core.cli.outputs import Outputs
from glyomo_core.cli.playback import play
from glyomo_core.cli.settings import add_settings, config_from
from glyomo_core.cli.summary import Summary
from glyomo_core.cli.terminal import at_least
from glyomo_core.detector import Detector
from glyomo_core.evaluation.figures import figures
from glyomo_core.evaluation.matching import CENTRE
from glyomo_core.evaluation.outcome import shown
from glyomo_core.evaluation.scoring import Answer, ClipScore


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, default=Path("out"), metavar="DIR", help="where the video goes (default: %(default)s)")
    add("--seed", type=at_least(0), default=0, help="another number gives another scene")
    add_settings(parser)


def run(options: argparse.Namespace) -> int:
    from glyomo_core.synthetic.scene import demo_scene

    detector, scene = Detector(config_from(options)), demo_scene(options.seed)
    outputs = Outputs.named(options.out, "demo", video=True)
    summary, score, widths = Summary(), ClipScore(), []
    for step in play(detector, scene, outputs):
        truth = scene.truth(step.frame.index)
        widths += [label.box.w for label in truth if label.name == "drone"]
        summary.add(step.result)
        score.add(step.frame, 1 / scene.fps, Answer(step.result.detections), truth)
    print(
        f"A synthetic scene of {scene.width}x{scene.height}, with a panning camera, "
        f"a drone {statistics.median(widths):.0f} px wide and a bird."
    )
    print(f"Found: {summary}")
    for name in ("drone", "bird"):
        found = figures([score], CENTRE)["classes"][name][str(CENTRE)]
        print(
            f"Against the truth, {name}: right in {found['hits']} of {found['hits'] + found['misses']} frames, "
            f"{found['false_positives']} false positives, F1 {shown(found['f1'], '.2f')}"
        )
    print(f"Watch it: {outputs.video}")
    return 0
