"""The plate paper's Table 2, on SIMULATED data: the region of a damage from one signal.

As in the paper, 28 positions x 36 paths x 3 frequencies give 3024 signals, and two noisy copies of
each make 9072. A random split puts copies of most test signals into the training set, so the
figure with whole positions held out is the real one.

The paper gives no strides, noise levels or epochs, and does not say whether it subtracts a
baseline. Here each stride is 2, the copies have 20 and 10 dB, and the signals are decimated
40-fold, which turns its kernel of 1700 samples into one of 42. They start at the first arrival.

    python benchmarks/array_table2.py [--held-out]
"""

import argparse

import numpy as np
import torch
from array_sites import SITES_MM, STATION, damage_at, untracked

from toneburst.daemon.kinds.array.simulation import averaged_scan, specimen
from toneburst.models.networks.classifier import fit, probabilities
from toneburst.models.networks.mlista import Architecture, Layer, MlIsta
from toneburst.models.specimens.composite_truth import CompositeTruth

RATE_HZ, SAMPLES = 250e3, 160
TEST_SIGNALS = 945
# Layers and unfoldings, and what the paper measured.
PAPER = {(3, 0): 77.04, (4, 0): 82.96, (3, 1): 95.66, (3, 2): 97.46, (4, 1): 96.40, (4, 2): 96.19}


def simulate(raw, rng):
    """As (region, position, copy, signal, sample)."""
    layout = STATION.layout
    plate = specimen(layout, CompositeTruth(), STATION.acquisition.time)
    healthy = plate.healthy(layout.pairs)
    baseline = averaged_scan(STATION, plate, healthy, rng)
    scans = np.array(
        [
            averaged_scan(STATION, plate, healthy + plate.scattered(layout.pairs, damage), rng)
            for damage in map(damage_at, SITES_MM.reshape(-1, 2))
        ]
    )
    step = round(STATION.acquisition.sample_rate_hz / RATE_HZ)
    signals = scans if raw else scans - baseline
    signals = signals[..., -step * SAMPLES :].reshape(7, 4, 1, -1, SAMPLES, step).mean(axis=-1)
    signals /= signals.std(axis=-1, keepdims=True)
    spreads = np.array([0, 10 ** (-20 / 20), 10 ** (-10 / 20)])[:, None, None]
    return np.float32(signals + spreads * rng.standard_normal((7, 4, 3, *signals.shape[3:])))


def accuracies(layers, unfoldings, signals, tested, arguments):
    """On the training signals, which shows any underfitting, and on the `tested` ones."""
    sizes = [42 if unfoldings else 3, 3, 3, 3]
    architecture = Architecture(
        samples=SAMPLES,
        classes=7,
        layers=[Layer(kernels=16 << n, size=sizes[n], stride=2) for n in range(layers)],
        unfoldings=unfoldings,
        toneburst_band=(40e3 / RATE_HZ, 80e3 / RATE_HZ) if unfoldings else None,
    )
    regions = np.indices(tested.shape)[0]
    network, epochs = MlIsta(architecture), arguments.epochs
    # With two unfoldings, the faster rate does not even fit the training signals.
    rate = arguments.learning_rate or (3e-3 if unfoldings > 1 else 1e-2)
    fit(network, signals[~tested], regions[~tested], epochs, untracked, 128, rate)
    right = probabilities(network, signals.reshape(-1, SAMPLES)).argmax(axis=1) == regions.ravel()
    return [100 * right[it.ravel()].mean() for it in (~tested, tested)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--learning-rate", type=float)
    parser.add_argument("--only", type=int, nargs=2, metavar=("LAYERS", "UNFOLDINGS"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--held-out", action="store_true", help="test on whole positions")
    parser.add_argument("--raw", action="store_true", help="subtract no baseline")
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    torch.manual_seed(arguments.seed)
    torch.set_flush_denormal(True)

    signals = simulate(arguments.raw, rng)
    region, position = np.indices(signals.shape[:-1])[:2]
    at_random = rng.permutation(region.size).reshape(region.shape) < TEST_SIGNALS
    held_out = position == (region + arguments.seed) % 4
    split, tested = ("Held out", held_out) if arguments.held_out else ("Random split", at_random)
    print("Accuracy in percent, on SIMULATED data but for the paper's own.\n")
    print(f"| Network | Layers | Unfoldings | Training | {split} | Paper, measured |")
    print("|---|---|---|---|---|---|")
    for (layers, unfoldings), published in PAPER.items():
        if arguments.only not in (None, [layers, unfoldings]):
            continue
        seen, unseen = accuracies(layers, unfoldings, signals, tested, arguments)
        network = f"{'LW-CSC' if unfoldings else 'CNN'} | {layers} | {unfoldings}"
        print(f"| {network} | {seen:.1f} | {unseen:.1f} | {published:.2f} |", flush=True)


if __name__ == "__main__":
    main()
