"""Adds an echo of the least size that a comparison vouches for, and counts those that it misses.

The records are simulated: one to six echoes at random, with 1 to 15 baselines. A miss is an echo
that is no change, although that same comparison says that it would be.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))

from echoes import least_echo_trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--structures", type=int, default=200)
    parser.add_argument("--echoes", type=int, default=20, help="for each structure")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    trials = (least_echo_trials(rng, options.echoes) for _ in range(options.structures))
    print("Simulated data:", dict(Counter(outcome for it in trials for outcome in it)))


if __name__ == "__main__":
    main()
