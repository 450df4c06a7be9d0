import pytest

from msa_lib.data.catalogue import load_dataset
from msa_lib.evaluation.records import load_record, read_answers, record_path
from msa_lib.evaluation.verdicts import judge
from msa_lib.papers.rntn import PAPER
from msa_lib.papers.rntn.exam import Exam
from tests.helpers import ROOT

pytestmark = pytest.mark.slow


def test_sst_has_the_papers_counts():
    splits = load_dataset("sst")
    assert splits.counts() == {"train": 8544, "validation": 1101, "test": 2210}
    polar = [(split.labels[split.roots] != 2).sum() for split in splits.by_name().values()]
    assert polar == [6920, 872, 1821]
    assert sum("\xa0" in word for split in splits.by_name().values() for word in split.words) == 3


def test_the_stored_predictions_give_the_recorded_scores_and_verdicts():
    splits, record = load_dataset("sst"), load_record("rntn", "sst")
    assert splits.fingerprints() == record["provenance"]["data"]
    scores = Exam(splits).scores(read_answers(record_path("rntn", "sst")))
    for run in record["runs"]:
        for metric, value in run["test"].items():
            assert scores[run["model"]][run["seed"]][metric].value == pytest.approx(value, abs=1e-3)
    verdicts = [judge(claim, scores, "sst")["verdict"] for claim in PAPER.claims]
    assert verdicts == [claim["verdict"] for claim in record["claims"]]


def test_nothing_that_ships_quotes_the_data():
    files = [
        *ROOT.glob("book/*.ipynb"),
        *ROOT.glob("book/results/*/*.json"),
        *ROOT.glob("msa_lib/data/samples/*/*"),
    ]
    words = " ".join(file.read_text() for file in files).lower().split()
    shipped = set(zip(*(words[i:] for i in range(7)), strict=False))
    for split in load_dataset("sst").by_name().values():
        text = [word.lower() for word in split.words]
        assert not shipped.intersection(zip(*(text[i:] for i in range(7)), strict=False))
