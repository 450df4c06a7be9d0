"""What a reader waits for in a shell: importing, chapters, `msa predict` and building the book."""

import shutil
import tempfile
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.measuring import command, wait
from msa_lib.data.catalogue import CATALOGUE
from msa_lib.notebook.execute import chapters
from msa_lib.training.grid import fits_folder
from tests.helpers import own_table
from tests.tiny_encoder import make_encoder
from tools.book import copy_book

ON_ENCODERS = ("absa", "aobert", "modern")
MOSI_AUDIO = 73  # features


def fits_made():
    return {path: path.stat().st_mtime_ns for path in fits_folder().glob("*/model.json")}


def quick_runs(folder):
    for name in chapters():
        run = (
            "msa",
            "run",
            name,
            "-p",
            "device",
            "cpu",
            "-p",
            "gallery",
            "off",
            "--out",
            folder / name,
        )
        first, made = command(*run), fits_made()
        again, _ = command(*run)
        trained = len(fits_made().items() - made.items())
        row = {"Chapter": f"`{name}`", "s": first[0], "GB": first[1]}
        yield "chapters", row | {"s, repeated": again, "Fits made again": trained}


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


def predictions(folder):
    """With the quick runs' models. bc-LSTM's is that of the table, whose features it needs."""
    trees = CATALOGUE["sst"].fetch()["train"].read_text().splitlines()
    for name in chapters():
        model = folder / (f"own-{name}" if name == "bclstm" else name) / "model"
        most, sizes = 1_000 if name in ON_ENCODERS else 100_000, []
        for count in (1, most // 10, most):
            table = own_table(count=count)
            if name == "rntn":
                table = pd.DataFrame({"tree": [trees[k % len(trees)] for k in range(count)]})
            if name == "aobert":
                more = pd.DataFrame(0, table.index, range(3, MOSI_AUDIO + 1))
                table = table.join(more.add_prefix("audio_"))
            table.to_csv(folder / "in.csv", index=False)
            sizes.append(
                command("msa", "predict", model, folder / "in.csv", "--out", folder / "out.csv")
            )
        yield wait(f"`msa predict`, 1 row: `{name}`", sizes[0])
        yield wait(f"`msa predict`, {most // 10:,} rows: `{name}`", *sizes[1:])


def building(folder, copies):
    root = folder / f"book-{copies}"
    copy_book(root)
    contents = yaml.safe_load((root / "_toc.yml").read_text())
    pages = [page["file"] for part in contents["parts"] for page in part["chapters"]]
    for k in range(1, copies):
        shutil.copytree(root / "book", root / f"book{k}")
        more = [{"file": page.replace("book/", f"book{k}/")} for page in [contents["root"], *pages]]
        contents["parts"].append({"caption": f"Copy {k}", "chapters": more})
    (root / "_toc.yml").write_text(yaml.safe_dump(contents))
    return command("jupyter-book", "build", root, "-q")


def rows():
    yield wait("`import msa_lib`", command("python", "-c", "import msa_lib"))
    yield wait(
        "Importing a paper, with torch", command("python", "-c", "import msa_lib.papers.absa")
    )
    yield wait("`msa --help`", command("msa", "--help"))
    with tempfile.TemporaryDirectory() as scratch:
        for part in (quick_runs, own_runs, predictions):
            yield from part(Path(scratch))
        yield wait("`jupyter-book build`", *(building(Path(scratch), copies) for copies in (1, 10)))
