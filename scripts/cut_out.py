"""Makes the shipped cut-outs of birds and aircraft, which fine-tuning replays.

python scripts/cut_out.py LABELLED_CLIPS --val-share 0 --out FOLDER
"""

import argparse

import numpy as np

from glyomo_core.cli import train
from glyomo_core.cli.training_data import gather
from glyomo_core.training.actors import ONE_HOT, real_actor
from glyomo_core.training.clips import load_clips
from glyomo_core.training.cutouts import measure_clips
from glyomo_core.training.replay import SHIPPED, write_actors

_EACH = 300

parser = argparse.ArgumentParser(description=__doc__)
train.add_arguments(parser)
options = parser.parse_args()
clips = load_clips(gather(options).sources, options.cache or options.out / "cache", 1e9 * options.cache_gb)
targets = [target for frames in measure_clips(clips) for each in frames.values() for target in each]
actors = [actor for target in targets if not target.ignored and (actor := real_actor(target))]
groups = [[actor for actor in actors if actor.shares == ONE_HOT[name]] for name in ("bird", "aircraft")]
rng = np.random.default_rng(options.seed)
write_actors([group[i] for group in groups for i in rng.permutation(len(group))[:_EACH]], SHIPPED)
