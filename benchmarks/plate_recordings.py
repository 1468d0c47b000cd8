"""Replays every labelled plate recording in a folder, and scores the final verdicts.

python benchmarks/plate_recordings.py FOLDER
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from toneburst.daemon.station.loading import template
from toneburst.models.networks.scores import score


def replayed(recording):
    with tempfile.TemporaryDirectory() as data:
        command = [Path(sys.executable).with_name("toneburst"), "replay", recording, "--json"]
        command += ["--station", template("plate"), "--data", data]
        (scan,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)[
            "scans"
        ]
    return scan


def summary(pairs):
    scores = score(*zip(*pairs, strict=True))
    recall = (
        f", damaged recall {scores.recall['damaged']:.1%}" if "damaged" in scores.recall else ""
    )
    return f"accuracy {scores.accuracy:.1%} of {len(pairs)}{recall}"


def main(folder):
    every_pair = []
    for manifest in sorted(folder.glob("*/manifest.csv")):
        scan = replayed(manifest.parent)
        truth = {
            it["path"]: it["label"] for it in csv.DictReader(manifest.read_text().splitlines())
        }
        pairs = [(truth[it["path"]], it["label"]) for it in scan["paths"]]
        every_pair += pairs
        print(f"{manifest.parent.name}: {scan['condition']}, alarm {scan['alarm']}, ", end="")
        print(f"{scan.get('thickness_mm')} mm thick, {summary(pairs)}")
        for found in scan["indications"]:
            print("  at ({x_mm}, {y_mm}), {diameter_mm} across, {depth_mm} deep".format(**found))
    print("All:", summary(every_pair))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
