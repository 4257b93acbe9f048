from pathlib import Path
from typing import Any

import click

from calib_core._api.comparison import compare as run_comparison
from calib_core._cli import options
from calib_core._data.errors import InputError


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.FILE)
@click.option(
    "--score",
    "scores",
    metavar="COL",
    multiple=True,
    help="A model's score. Repeat for each model.",
)
@options.shared(*options.INPUT, *options.SETTINGS, "json", "outputs", without=["score"])
def compare(
    files: tuple[Path, ...],
    scores: tuple[str, ...],
    as_json: bool,
    outputs: tuple[Path, ...],
    **given: Any,
) -> None:
    """Compare models, or one model's subgroups.

    Score columns of one file are paired on the rows that all of them scored. Different files are
    unpaired.
    """
    options.check_outputs(outputs, list(files))
    if len(scores) > 1:  # or a model named like a calibrator would stand in for every other
        if given["calibrated"]:
            raise InputError("To compare a calibrated column with others, name it with --score.")
        given["calibrated"] = ""
    names = [path.name for path in files]
    models = {}
    for path in files:
        for score in scores or [None]:
            data = options.read(path, given | {"score": score})
            file = path.name if names.count(path.name) == 1 else str(path)
            column = data.input["calibrated"] or data.input["score"] or path.name
            models[
                column if len(files) == 1 else file if len(scores) < 2 else f"{file}: {column}"
            ] = data
    if len(models) < 2 and not given["group"]:
        raise InputError("Nothing to compare: give two --score columns, two files, or --group.")
    options.deliver(run_comparison(models, **options.settings(given)), outputs, as_json)
