from pathlib import Path

import click

from ..options import PATH, json_option, print_json


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.argument("recording_path", metavar="RECORDING", type=PATH)
@json_option
def evaluate(model_file: Path, recording_path: Path, as_json: bool) -> None:
    """Score a model against a recording's labels."""
    from rich.table import Table

    from ....models.networks.files import read_model
    from ....models.networks.scores import score
    from ... import kinds
    from ...recordings.examples import labelled_scans
    from ..progress import console

    model, scans = read_model(model_file), labelled_scans(recording_path)
    pairs = [
        (truth, answer)
        for scan, answers in zip(scans, kinds.classify(model, scans), strict=True)
        for truth, answer in zip(scan.labels, answers, strict=True)
        if truth
    ]
    scores = score(*zip(*pairs, strict=True))
    if as_json:
        print_json(scores.model_dump())
        return
    table = Table("truth", *next(iter(scores.confusion.values())), "recall", box=None)
    for truth, counts in scores.confusion.items():
        table.add_row(truth, *map(str, counts.values()), f"{scores.recall[truth]:.1%}")
    console().print(table)
    console().print(f"Accuracy: {scores.accuracy:.1%} of {len(pairs)}")
