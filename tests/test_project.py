"""What is committed agrees with the code."""

import importlib
import json
import re
import tomllib

import nbformat
import pytest
import yaml
from packaging.requirements import Requirement

from msa_lib.data.catalogue import CATALOGUE
from msa_lib.data.datasets import load_dataset
from msa_lib.data.multimodal.utterances import Utterance, Utterances
from msa_lib.data.splits import Splits
from msa_lib.errors import SettingError
from msa_lib.evaluation.records import load_record, read_record
from msa_lib.notebook.execute import chapters, notebooks
from tests.helpers import ROOT
from tools.address import public_form

RECORDS = sorted(ROOT.glob("book/results/*/*.json"))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
STREAMS = {"mosi": ["audio"], "mosi-poria": ["audio", "visual"]}


def shaped_like(dataset):
    if (kind := CATALOGUE[dataset].kind) != "utterances":
        return load_dataset("sample", kind)
    vectors = {name: [[0]] for name in STREAMS.get(dataset, [])}
    words = Utterances.of([Utterance("a", 1, "word")], "", vectors)
    return Splits(words, words, words)


def test_every_dependency_has_a_tested_version_that_the_package_accepts():
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "requirements.txt").read_text(), re.M))
    lists = [
        PROJECT["project"]["dependencies"],
        *PROJECT["project"]["optional-dependencies"].values(),
    ]
    for requirement in (Requirement(line) for lines in lists for line in lines):
        assert pins[requirement.name] in requirement.specifier


@pytest.mark.parametrize("name", notebooks())
def test_a_committed_chapter_is_executed_clean_and_shipped(name):
    shipped = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert f"book/{name}.ipynb" in shipped or name == "ledger"
    for cell in nbformat.read(notebooks()[name], 4).cells:
        tags = cell.metadata.get("tags", [])
        assert "injected-parameters" not in tags
        if cell.cell_type == "code":
            assert cell.execution_count
            assert not [
                o for o in cell.outputs if o.output_type == "error" or o.get("name") == "stderr"
            ]
            assert not ("gallery" in tags and cell.outputs)


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.stem)
def test_a_record_is_of_todays_plan_recipes_and_claims(path):
    record = read_record(path)
    paper = importlib.import_module(f"msa_lib.papers.{record['chapter']}").PAPER
    plan = paper.plan(record["dataset"], "full")
    variants = {name: paper.variants_for(record["dataset"])[name] for name in plan.models}
    if record["chapter"] in ("mctn", "aobert", "modern"):
        suiting = importlib.import_module(f"msa_lib.papers.{record['chapter']}.variants")
        variants = suiting.suited_to(shaped_like(record["dataset"]), variants)
    assert [(run["model"], run["seed"], run["settings"]) for run in record["runs"]] == [
        (name, seed, variant.describe())
        for name, variant in variants.items()
        for seed in range(plan.seeds_of(name) if variant.involves_chance else 1)
    ]
    for claim, entry in zip(paper.claims, record["claims"], strict=True):
        if entry["verdict"] != "untested":
            for declared, judged in zip(claim.comparisons, entry["comparisons"], strict=True):
                assert vars(declared).items() <= judged.items()


@pytest.mark.parametrize(
    "chapter", sorted({script.stem for script in ROOT.glob("tuning/*.py")} & set(chapters()))
)
def test_each_recipe_is_the_best_of_its_search_on_validation(chapter):
    tuning = importlib.import_module(f"tuning.{chapter}")
    paper = importlib.import_module(f"msa_lib.papers.{chapter}").PAPER
    log = [trial for trial in json.loads(tuning.LOG.read_text()) if trial["validation"]]
    for name, (make, _) in tuning.searches().items():
        ranked = sorted(
            (t for t in log if t["model"] == name), key=lambda t: -t["validation"]["score"]
        )
        chosen = ranked[1 if name == "rntn-linear" else 0]  # its winner overflows on some seeds
        model, _, dataset = name.partition("@")
        assert make(**chosen["options"]) == paper.variants_for(dataset)[model]


@pytest.mark.parametrize(
    ("chapter", "dataset", "model", "metrics"),
    [
        ("rntn", "sst", "rntn", ["acc5_root", "acc5_all", "acc2_root"]),
        *(("ket", name, "ket", ["own_f1"]) for name in ("meld", "emorynlp", "dailydialog")),
        *(
            ("bclstm", "mosi-poria", name, ["accuracy"])
            for name in ("bc-lstm", "bc-lstm-t", "uni-svm")
        ),
        *(("mctn", "mosi", name, ["acc2_nonneg"]) for name in ("mctn", "mctn-no-translation")),
        *(("aobert", "mosi", name, ["acc2_nonzero"]) for name in ("aobert", "bert-text")),
        *(("modern", "mosi", name, ["acc2_nonzero"]) for name in ("modern", "modern-text")),
        ("modern", "sst", "modern", ["acc5_root"]),
        ("modern", "meld", "modern", ["weighted_f1"]),
        *(("modern", name, "modern", ["accuracy"]) for name in ("rest14", "laptop14")),
        *(
            ("absa", name, "roberta-mlp", ["accuracy"])
            for name in ("rest14", "laptop14", "twitter")
        ),
    ],
)
def test_the_readmes_scores_are_the_records(chapter, dataset, model, metrics):
    summary, readme = load_record(chapter, dataset)["summary"], (ROOT / "README.md").read_text()
    for metric in metrics:
        mean, low, high = summary[model][metric]
        assert f"{mean:.1f} ± {(high - low) / 2:.1f}" in readme


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.stem)
def test_no_recorded_main_model_collapsed_to_the_constant_guess(path):
    record = read_record(path)
    paper = importlib.import_module(f"msa_lib.papers.{record['chapter']}").PAPER
    metric = next(name for name in paper.metrics if name in record["summary"]["majority"])
    main = paper.main if paper.main in record["summary"] else "bert-text"
    scores = [run["test"][metric] for run in record["runs"] if run["model"] == main]
    assert min(scores) > record["summary"]["majority"][metric][0] + 1


@pytest.mark.parametrize("name", notebooks())
def test_a_chapter_first_installs_from_the_books_own_address(name):
    repository = yaml.safe_load((ROOT / "_config.yml").read_text())["repository"]
    address = repository["url"] and "{url}@{branch}".format(**repository)
    first = next(c for c in nbformat.read(notebooks()[name], 4).cells if c.cell_type == "code")
    assert f'REPOSITORY = "{address}"' in first.source


@pytest.mark.parametrize(
    "remote",
    [
        "https://github.com/a/b/",
        "https://me:token@GitHub.com/a/b.git",
        "git@github.com:a/b.git\n",
        "ssh://git@github.com/a/b",
    ],
)
def test_an_address_has_one_form_and_no_secret(remote):
    assert public_form(remote) == "https://github.com/a/b"
    with pytest.raises(SettingError):
        public_form(f'{remote}"; x')
