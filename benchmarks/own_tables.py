"""Each chapter through papermill, on a table and on one ten times as long."""

import tempfile
from pathlib import Path

from benchmarks.chapters import ON_ENCODERS
from benchmarks.measuring import command, wait
from msa_lib.notebook.execute import chapters
from tests.helpers import own_table
from tests.tiny_encoder import make_encoder


def own_runs(folder):
    """A tiny encoder stands in, so that all else in a chapter shows."""
    encoder = make_encoder(folder / "encoder")
    for name, path in chapters().items():
        options = ["-p", "dataset", folder / "table.csv", "-p", "epochs", 1, "-p", "device", "cpu"]
        options += ["-p", "output_dir", folder / f"own-{name}"]
        options += ["-p", "encoder", encoder] if name in ON_ENCODERS else []
        sizes = []
        for count in (1_000, 10_000):
            own_table(count=count).to_csv(folder / "table.csv", index=False)
            sizes.append(command("papermill", path, folder / "out.ipynb", *options))
        yield wait(f"`papermill`, one epoch on 1,000 rows: `{name}`", *sizes)


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        yield from own_runs(Path(scratch))
