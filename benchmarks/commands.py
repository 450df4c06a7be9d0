"""Starting up, and building the book."""

import shutil
import tempfile
from pathlib import Path

import yaml

from benchmarks.measuring import command, wait
from tools.book import copy_book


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
        yield wait("`jupyter-book build`", *(building(Path(scratch), copies) for copies in (1, 10)))
