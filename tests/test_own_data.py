"""Whole chapters on a user's table, and the commands of the guide."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import msa_lib
from msa_lib.errors import DataError
from msa_lib.notebook.execute import chapters
from tests.helpers import ROOT, own_table

pytestmark = pytest.mark.slow

MARKUP = "<script>alert(1)</script>$x^$"
GUIDE = ("running", "own-data", "predicting", "data", "training", "grids", "formats")


@pytest.mark.parametrize("labels", ["classes", "scores"])
@pytest.mark.parametrize("chapter", chapters())
def test_thirty_rows_give_a_report_on_them_alone(chapter, labels, tiny_encoder, tmp_path):
    frame = own_table(labels, 30).drop(columns="split").rename(columns={"label": "Stars"})
    frame["text"] += f" {MARKUP}"
    if labels == "classes":
        frame.loc[4, "Stars"] = MARKUP
    options = {"encoder": tiny_encoder} if chapter in ("absa", "aobert", "modern") else {}
    out = msa_lib.run(
        chapter, tmp_path, dataset=frame, columns={"label": "stars"}, epochs=2, **options
    )
    assert sum(json.loads((out / "results.json").read_text())["counts"].values()) == 30
    page = BeautifulSoup((out / "report.html").read_text(), "html.parser").body
    assert not page.find_all("script", string=re.compile("alert"))
    text = page.get_text(" ")
    assert ("so so" if labels == "classes" else "mae") in text
    assert "say little" in text
    assert not re.search(r"(?i)paper|recorded|±|nan\b|warning", text)
    found = msa_lib.load(out / "model").predict(frame)
    assert found["label" if labels == "classes" else "score"].notna().all()


def test_a_fault_in_a_dataframe_names_its_row():
    frame = own_table()
    frame.loc[6, "text"] = None
    with pytest.raises(DataError, match="the DataFrame, row 7: text is empty"):
        msa_lib.run("rntn", dataset=frame)


def test_the_guides_commands_run(tiny_encoder, tmp_path):
    """In order, in one folder. A tiny encoder and a short schedule stand in, for speed."""
    pages = "".join((ROOT / f"book/guide/{name}.md").read_text() for name in GUIDE)
    blocks = re.findall(r"(?s)```(bash|python)\n((?!from dask_jobqueue).*?)```", pages)
    (tmp_path / "book").symlink_to(ROOT / "book")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert len(blocks) >= len(GUIDE)
    for language, code in blocks:
        code = re.sub(r"msa run (absa|aobert|modern)", rf"\g<0> -p encoder {tiny_encoder}", code)
        code = re.sub(r"msa run \w+|papermill \S+ \S+", r"\g<0> -p epochs 2", code)
        command = ["bash", "-ec", code] if language == "bash" else [sys.executable, "-c", code]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{code}\n{done.stderr[-3000:]}"
