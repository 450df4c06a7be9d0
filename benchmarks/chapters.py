"""Each chapter's quick run, twice, and `msa predict` with the model that it saves."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.measuring import command, wait
from msa_lib.data.catalogue import CATALOGUE
from msa_lib.notebook.execute import chapters
from msa_lib.training.grid import fits_folder
from tests.helpers import own_table

ON_ENCODERS = ("absa", "aobert", "modern")
MOSI_AUDIO = 73  # features


def fits_made():
    return {path: path.stat().st_mtime_ns for path in fits_folder().glob("*/model.json")}


def quick_run(name, folder):
    run = "msa", "run", name, "-p", "device", "cpu", "-p", "gallery", "off", "--out", folder
    first, made = command(*run), fits_made()
    again, _ = command(*run)
    row = {"Chapter": f"`{name}`", "s": first[0], "GB": first[1], "s, repeated": again}
    return "chapters", row | {"Fits made again": len(fits_made().items() - made.items())}


def inputs(name, count):
    if name == "rntn":
        trees = CATALOGUE["sst"].fetch()["train"].read_text().splitlines()
        return pd.DataFrame({"tree": [trees[k % len(trees)] for k in range(count)]})
    table, more = own_table(count=count), range(3, MOSI_AUDIO + 1) if name == "aobert" else []
    return table.assign(**{f"audio_{k}": 0 for k in more})


def predictions(name, folder):
    if name == "bclstm":  # its quick model reads Poria's text features, which no table has
        inputs(name, 120).to_csv(folder / "in.csv", index=False)
        command("msa", "run", name, "-p", "dataset", folder / "in.csv", "--out", folder)
    most, sizes, path = 2_000 if name in ON_ENCODERS else 100_000, [], folder / "in.csv"
    for count in (1, most // 10, most):
        inputs(name, count).to_csv(path, index=False)
        sizes.append(command("msa", "predict", folder / "model", path, "--out", folder / "out.csv"))
    yield wait(f"`msa predict`, 1 row: `{name}`", sizes[0])
    yield wait(f"`msa predict`, {most // 10:,} rows: `{name}`", *sizes[1:])


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        for name in chapters():
            yield quick_run(name, Path(scratch, name))
            yield from predictions(name, Path(scratch, name))
