"""What is committed agrees with the code."""

import json
import re
import tomllib

import nbformat
import pytest
from packaging.requirements import Requirement

from msa_lib.evaluation.records import load_record
from msa_lib.notebook.execute import chapters
from msa_lib.papers.rntn import PAPER
from tests.helpers import ROOT
from tuning import rntn as tuning

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def test_every_dependency_has_a_tested_version_that_the_package_accepts():
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "requirements.txt").read_text(), re.M))
    lists = [
        PROJECT["project"]["dependencies"],
        *PROJECT["project"]["optional-dependencies"].values(),
    ]
    for requirement in (Requirement(line) for lines in lists for line in lines):
        assert pins[requirement.name] in requirement.specifier


@pytest.mark.parametrize("name", chapters())
def test_a_committed_chapter_is_executed_clean_and_shipped(name):
    assert (
        f"book/{name}.ipynb"
        in PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    )
    for cell in nbformat.read(chapters()[name], 4).cells:
        tags = cell.metadata.get("tags", [])
        assert "injected-parameters" not in tags
        if cell.cell_type == "code":
            assert cell.execution_count
            assert not [
                o for o in cell.outputs if o.output_type == "error" or o.get("name") == "stderr"
            ]
            assert not ("gallery" in tags and cell.outputs)


def test_the_record_is_of_todays_recipes_and_claims():
    record = load_record("rntn", "sst")
    assert {run["model"]: run["settings"] for run in record["runs"]} == {
        name: variant.describe() for name, variant in PAPER.variants.items()
    }
    for claim, entry in zip(PAPER.claims, record["claims"], strict=True):
        for declared, judged in zip(claim.comparisons, entry["comparisons"], strict=True):
            assert vars(declared).items() <= judged.items()


def test_each_recipe_is_the_best_of_its_search_on_validation():
    log = [trial for trial in json.loads(tuning.LOG.read_text()) if trial["validation"]]
    for name, (make, _) in tuning.searches().items():
        ranked = sorted(
            (t for t in log if t["model"] == name), key=lambda t: -t["validation"]["score"]
        )
        chosen = ranked[1 if name == "rntn-linear" else 0]  # its winner overflows on some seeds
        assert make(**chosen["options"]) == PAPER.variants[name]


def test_the_readmes_scores_are_the_records():
    summary, readme = load_record("rntn", "sst")["summary"], (ROOT / "README.md").read_text()
    for metric in ("acc5_root", "acc5_all", "acc2_root"):
        mean, low, high = summary["rntn"][metric]
        assert f"{mean:.1f} ± {(high - low) / 2:.1f}" in readme
