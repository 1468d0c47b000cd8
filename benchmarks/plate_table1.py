"""The plate paper's Table 1: each architecture, trained on one sweep and tested on the other.

python benchmarks/plate_table1.py FOLDER [--optimiser adamw] [--epochs N]

FOLDER holds the recordings paper-train and paper-test.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from toneburst.daemon.kinds import TrainingRequest
from toneburst.daemon.kinds.plate.architectures import DESIGNS, Options
from toneburst.daemon.kinds.plate.model import PathReader, Preprocessing
from toneburst.daemon.kinds.plate.training import fit_to, recorded_examples
from toneburst.daemon.recordings.examples import labelled_scans
from toneburst.daemon.station.loading import load_station, template
from toneburst.models.networks.classifier import probabilities
from toneburst.models.networks.mlista import MlIsta

PAPER_PERCENT = {
    "cnn": 92.44,
    "ml-ista": 94.67,
    "lw-csc": 95.56,
    "cnn-stacked": 91.11,
    "ml-ista-stacked": 93.77,
    "cnn-wavelet": 90.67,
    "ml-ista-wavelet": 92.00,
}


def scores_percent(design, folder, options, seeds):
    """Accuracy and damaged recall after the last epoch, for each seed."""
    reader = PathReader(Preprocessing.of(load_station(template("plate")), design.view))
    training, (signals, classes) = (
        recorded_examples(reader, labelled_scans(folder / name))
        for name in ("paper-train", "paper-test")
    )
    for seed in range(seeds):
        torch.manual_seed(seed)
        network = MlIsta(design.architecture(reader.inputs, options))
        fit_to(network, training, options, TrainingRequest(seed, lambda items, _: items))
        right = probabilities(network, signals).argmax(axis=1) == classes
        yield 100 * right.mean(), 100 * right[classes == 1].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--optimiser", choices=["adamw", "paper"], action="append")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    print("| Optimiser | Architecture | Paper, % | Accuracy, % | Damaged recall, % |")
    print("|---|---|---|---|---|")
    for optimiser in given.optimiser or ["adamw", "paper"]:
        options = Options(optimiser=optimiser, epochs=given.epochs)
        for name, design in DESIGNS.items():
            scores = np.array(list(scores_percent(design, given.folder, options, given.seeds)))
            ours = " | ".join(f"{it.mean():.1f} ± {it.std(ddof=1):.1f}" for it in scores.T)
            print(f"| {optimiser} | {name} | {PAPER_PERCENT.get(name, '')} | {ours} |", flush=True)


if __name__ == "__main__":
    main()
