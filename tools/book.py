"""Running the chapters: `python -m tools.book demo | run [NAME]... | record CHAPTER [DATASET]`."""

import argparse
import base64
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from msa_lib.data.catalogue import CATALOGUE
from msa_lib.errors import MsaError
from msa_lib.evaluation.records import answers_path, read_record, record_path
from msa_lib.files import BOOK
from msa_lib.notebook.execute import chapters, execute, notebooks, write_notebook

ROOT = BOOK.parent
DEMO = ROOT / "_build" / "demo"


def build(root: Path) -> Path:
    """Build the book in `root` from its stored outputs. Any warning is an error."""
    program = str(Path(sys.executable).with_name("jupyter-book"))
    subprocess.run(
        [program, "build", str(root), "--all", "-qWn", "--keep-going"],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return root / "_build" / "html" / "index.html"


def copy_book(root: Path) -> None:
    shutil.copytree(BOOK, root / "book", ignore=shutil.ignore_patterns("runs"), dirs_exist_ok=True)
    for name in ("_config.yml", "_toc.yml"):
        shutil.copy(ROOT / name, root)


def run_chapters(root: Path, *names: str, **parameters: object) -> None:
    """Store each chapter in `root`, executed without showing the data's text."""
    for name in names or notebooks():
        print(f"Running {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            given = parameters | {"gallery": False, "output_dir": scratch}
            notebook = execute(notebooks()[name], given if name in chapters() else {})
        # Without the overrides, a reader who runs the stored chapter gets its defaults.
        cells = notebook.cells
        notebook.cells = [
            c for c in cells if "injected-parameters" not in c.metadata.get("tags", [])
        ]
        write_notebook(notebook, root / "book" / f"{name}.ipynb")
        if name == "ledger":  # the introduction and the README show its first figure
            shown = [output.get("data", {}) for c in cells for output in c.get("outputs", [])]
            png = next(data["image/png"] for data in shown if "image/png" in data)
            (root / "book" / "_static" / "verdicts.png").write_bytes(base64.b64decode(png))


def record(chapter: str, dataset: str | None) -> None:
    parameters = {"budget": "full", "gallery": False} | ({"dataset": dataset} if dataset else {})
    with tempfile.TemporaryDirectory() as scratch:
        execute(chapters()[chapter], parameters | {"output_dir": scratch})
        results = Path(scratch) / "results.json"
        target = record_path(chapter, read_record(results)["dataset"])
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(answers_path(results), answers_path(target))
        shutil.copy(results, target)
    print(f"Wrote {target}. Run `make book` to show it.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("demo")
    actions.add_parser("run").add_argument("names", nargs="*")
    recording = actions.add_parser("record")
    recording.add_argument("chapter", choices=chapters())
    recording.add_argument("dataset", nargs="?", choices=CATALOGUE)
    arguments = parser.parse_args()
    if arguments.action == "record":
        record(arguments.chapter, arguments.dataset)
    elif arguments.action == "demo":
        copy_book(DEMO)
        run_chapters(DEMO, dataset="sample")
        print(f"The book, run on the model-written samples: {build(DEMO)}")
    else:
        run_chapters(ROOT, *arguments.names)
        print(f"The book: {build(ROOT)}")


if __name__ == "__main__":
    try:
        main()
    except MsaError as error:
        sys.exit(str(error))
