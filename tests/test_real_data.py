import re

import pytest

from msa_lib.data import english
from msa_lib.data.catalogue import CATALOGUE
from msa_lib.data.datasets import READERS, load_dataset, opinion_words
from msa_lib.data.words import words_of
from msa_lib.evaluation.records import (
    load_record,
    load_records,
    read_answers,
    record_path,
    summarise,
)
from msa_lib.evaluation.verdicts import judge
from msa_lib.papers.absa.exam import Exam as AspectExam
from msa_lib.papers.ket.exam import Exam as DialogueExam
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


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [
        ("rest14", 3608, 1120),
        ("laptop14", 2328, 638),
        ("twitter", 6248, 692),
        ("dutch", 1283, 394),
        ("french", 1770, 718),
        ("spanish", 1936, 731),
    ],
)
def test_aspect_sets_have_their_published_counts(name, train, test):
    splits = load_dataset(name)
    assert (len(splits.train) + len(splits.validation), len(splits.test)) == (train, test)
    assert all(row.word_mask().any() for split in splits.by_name().values() for row in split.rows)


@pytest.mark.parametrize("name", load_records("absa"))
def test_the_stored_aspect_predictions_give_the_recorded_scores(name):
    exam = AspectExam(load_dataset(name), opinion_words(name))
    summary = summarise(exam.scores(read_answers(record_path("absa", name))))
    for model, metrics in load_record("absa", name)["summary"].items():
        for metric, score in metrics.items():
            assert summary[model][metric] == pytest.approx(score, abs=0.01)


def test_the_parser_and_glove_read_our_words():
    words = words_of("The soup wasn't hot.")
    (tree,) = english.parse([words])
    assert words == ["The", "soup", "was", "n't", "hot", "."]
    assert tree.heads == [1, 2, -1, 2, 2, 2]
    assert tree.relations[1] == "nsubj"
    bad, awful, soup = map(english.glove, ["Bad", "awful", "soup"])
    assert bad @ awful > bad @ soup
    assert not english.glove("qqzzqqzzqq").any()


@pytest.mark.parametrize("name", [name for name, e in CATALOGUE.items() if e.kind in READERS])
def test_nothing_that_ships_quotes_the_data(name):
    def runs_of_words(text):
        words = re.findall(r"\w+", text.lower())
        return set(zip(*(words[i:] for i in range(8)), strict=False))

    patterns = ["book/*.ipynb", "book/results/*/*.json", "msa_lib/data/samples/*/*"]
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    shipped = runs_of_words(" ".join(file.read_text() for file in files))
    for split in load_dataset(name).by_name().values():
        assert not shipped & runs_of_words(" ".join(split.texts))


@pytest.mark.parametrize(
    ("name", "turns", "test_dialogues", "new", "metric"),
    [
        ("meld", [9989, 1109, 2610], 280, 279, "weighted_f1"),
        ("emorynlp", [7551, 954, 984], 79, 79, "weighted_f1"),
        ("dailydialog", [87170, 8069, 7740], 1000, 869, "micro_f1_emotions"),
    ],
)
def test_dialogue_sets_have_their_published_counts(name, turns, test_dialogues, new, metric):
    splits = load_dataset(name)
    assert list(splits.counts().values()) == turns
    assert (len(set(splits.train.label_names)), splits.test.metric) == (7, metric)
    assert DialogueExam(splits).cases() == {"dialogues": test_dialogues, "new_dialogues": new}
