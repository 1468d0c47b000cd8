"""Compares the pipe networks on labelled windows: DATA holds clean/ and snr20/, each with
train/ and test/."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from pipe_bench import station_with

from toneburst.daemon import kinds
from toneburst.daemon.recordings.examples import labelled_scans

FOLDS = 5
SMALL_TANH = {"activation": "tanh", "width": "20"}
# Each comparison's options, and the set that it runs on.
PAPER = {
    "1 x 20 tanh": (SMALL_TANH | {"layers": "1"}, "clean"),
    "2 x 20 tanh": (SMALL_TANH, "clean"),
    "2 x 32 tanh": ({"activation": "tanh"}, "clean"),
    "2 x 32 ReLU": ({}, "clean"),
    "2 x 32 ReLU, 30 dB": ({}, "snr30"),
    "2 x 32 ReLU, 20 dB": ({}, "snr20"),
}


def load(data, name):
    """The training and the test windows. `snr30` is the clean set with noise added."""
    folder = data / ("clean" if name == "snr30" else name)
    scans = [labelled_scans(folder / part)[0] for part in ("train", "test")]
    if name != "snr30":
        return scans
    rng = np.random.default_rng(0)

    def noisy(waveform):
        noise = rng.normal(0, waveform.volts.std() * 10 ** (-30 / 20), waveform.volts.shape)
        return waveform.model_copy(update={"volts": waveform.volts + noise})

    return [replace(scan, waveforms=[noisy(it) for it in scan.waveforms]) for scan in scans]


def trial(train, test, architecture, options, seed):
    request = kinds.TrainingRequest(
        seed, lambda items, _: items, architecture, options, examples=[train]
    )
    model = kinds.train(station_with(), request)
    (answers,) = kinds.classify(model, [test])
    return np.mean(np.array(answers) == test.labels), model.card.scores.get("epochs")


def folds(scan):
    for fold in range(FOLDS):
        held_out = np.arange(len(scan.labels)) % FOLDS == fold
        yield [
            replace(
                scan,
                waveforms=[scan.waveforms[n] for n in np.flatnonzero(kept)],
                labels=[scan.labels[n] for n in np.flatnonzero(kept)],
            )
            for kept in (~held_out, held_out)
        ]


def show(title, trials):
    accuracies, epochs = zip(*trials, strict=True)
    line = f"{title:28}{np.mean(accuracies):7.1%}  ({min(accuracies):.0%} to {max(accuracies):.0%})"
    print(line + (f"  {np.median(epochs):.0f} epochs" if epochs[0] else ""), flush=True)
    return np.mean(accuracies)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--paper", action="store_true", help="the paper's comparisons")
    parser.add_argument("--cross-validate", action="store_true", help="on the training windows")
    parser.add_argument("--set", nargs="*", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    options = dict(it.split("=") for it in given.set)
    default = {f"default, {it}": (options, it) for it in ("clean", "snr20")}
    means = []
    for title, (settings, name) in (PAPER if given.paper else default).items():
        train, test = load(given.data, name)
        splits = folds(train) if given.cross_validate else [(train, test)] * given.seeds
        architecture = "mlp" if given.paper else None
        trials = [trial(*it, architecture, settings, seed) for seed, it in enumerate(splits)]
        means.append(show(title, trials))
    if not given.paper:
        print(f"{'mean':28}{np.mean(means):7.1%}")


if __name__ == "__main__":
    main()
