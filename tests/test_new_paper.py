"""The guide's page on adding a paper, followed in a copy of the library."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from msa_lib.notebook.execute import chapters
from tests.helpers import ROOT
from tools.book import copy_book


@pytest.mark.slow
def test_a_paper_added_by_the_guide_runs_and_predicts(tmp_path):
    page = (ROOT / "book/guide/new-paper.md").read_text()
    *files, parameters, body, commands = re.findall(r"(?s)```\w+\n(.*?)```", page)
    shutil.copytree(ROOT / "msa_lib", tmp_path / "msa_lib")
    copy_book(tmp_path)
    for code in files:
        (tmp_path / code.splitlines()[0].removeprefix("# ")).write_text(code)
    notebook = nbformat.read(chapters()["mctn"], 4)
    notebook.cells = [nbformat.v4.new_code_cell(source) for source in (parameters, body)]
    notebook.cells[0].metadata.tags = ["parameters"]
    nbformat.write(notebook, tmp_path / "book/dan.ipynb")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "PATH": path}
    done = subprocess.run(
        ["bash", "-ec", commands], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stdout.splitlines()[-1].startswith("i loved it,positive,")
    results = json.loads((tmp_path / "runs/dan/results.json").read_text())
    assert results["claims"][0]["comparisons"]
