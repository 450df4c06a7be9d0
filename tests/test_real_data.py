import os
import re
from pathlib import Path

import numpy as np
import pytest
import spacy

from msa_lib.data import english, english_files
from msa_lib.data.catalogue import CATALOGUE
from msa_lib.data.datasets import KINDS, load_dataset, opinion_words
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
from msa_lib.papers.aobert import variants as aobert_variants
from msa_lib.papers.aobert.task import PieceTask
from msa_lib.papers.bclstm.exam import Exam as VideoExam
from msa_lib.papers.bclstm.gallery import leak
from msa_lib.papers.ket.exam import Exam as DialogueExam
from msa_lib.papers.mctn import variants as mctn_variants
from msa_lib.papers.mctn.task import StreamTask
from msa_lib.papers.modern.exam import Exam as ModernExam
from msa_lib.papers.modern.related import related_to
from msa_lib.papers.multimodal.exam import Exam as UtteranceExam
from msa_lib.papers.rntn import PAPER
from msa_lib.papers.rntn.exam import Exam
from msa_lib.training.grid import fit_one
from tests.helpers import CPU, ROOT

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


EXAMS = {
    "absa": lambda name: AspectExam(load_dataset(name), opinion_words(name)),
    "ket": lambda name: DialogueExam(load_dataset(name)),
    "bclstm": lambda name: VideoExam(load_dataset(name)),
    "modern": lambda name: ModernExam(load_dataset(name)),
    **dict.fromkeys(("mctn", "aobert"), lambda name: UtteranceExam(load_dataset(name))),
}


@pytest.mark.parametrize(
    ("chapter", "name"), [(c, name) for c in EXAMS for name in load_records(c)]
)
def test_the_stored_predictions_give_the_recorded_scores(chapter, name):
    summary = summarise(EXAMS[chapter](name).scores(read_answers(record_path(chapter, name))))
    for model, metrics in load_record(chapter, name)["summary"].items():
        for metric, score in metrics.items():
            assert summary[model][metric] == pytest.approx(score, abs=0.01)


def test_emorynlp_has_melds_held_out_texts_and_the_laptop_reviews_are_apart():
    assert related_to(load_dataset("meld"), "emorynlp")[1] > 1_000
    assert related_to(load_dataset("laptop14"), "rest14")[1] == 0


def test_the_parser_and_glove_read_our_words():
    words = words_of("The soup wasn't hot.")
    (tree,) = english.parse([words])
    assert words == ["The", "soup", "was", "n't", "hot", "."]
    assert tree.heads == [1, 2, -1, 2, 2, 2]
    assert tree.relations[1] == "nsubj"
    bad, awful, soup = map(english.glove, ["Bad", "awful", "soup"])
    assert bad @ awful > bad @ soup
    assert not english.glove("qqzzqqzzqq").any()
    vocabulary = spacy.load(english_files.folder()).vocab
    for word in [*words, "PERSON", "id", "NASA", "café"]:
        assert np.array_equal(english.glove(word), vocabulary.get_vector(word.lower()))


@pytest.mark.parametrize(
    "name", [name for name, e in CATALOGUE.items() if e.kind in KINDS and name != "mosi-aligned"]
)  # the mirror has only its small part
def test_nothing_that_ships_quotes_the_data(name):
    def runs_of_words(text):
        words = re.findall(r"\w+", text.lower())
        runs = zip(*(words[i:] for i in range(8)), strict=False)
        return {run for run in runs if not "".join(run).isdigit()}  # someone in MELD counts to 8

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


@pytest.mark.parametrize(
    ("name", "counts", "modalities"),
    [
        ("mosi", [1284, 229, 686], "ta"),
        ("mosi-poria", [1139, 308, 752], "tav"),
        ("mosi-aligned-small", [120, 53, 56], "tav"),
        ("mosei", [16326, 1871, 4659], "t"),
        ("ur-funny", [7609, 980, 992], "t"),
        ("ict-mmmo", [220, 40, 80], "av"),
        ("youtube", [173, 36, 60], "av"),
    ],
)
def test_multimodal_sets_have_their_counts_and_share_no_video(name, counts, modalities):
    splits = load_dataset(name)
    assert list(splits.counts().values()) == counts
    assert splits.train.modalities in (modalities, f"t{modalities}")  # text may be out of reach
    videos = [{row.video for row in split.rows} for split in splits.by_name().values()]
    assert sum(map(len, videos)) == len(set.union(*videos))


def test_porias_fitted_features_leak_on_the_standard_folds_and_only_his_split_has_them():
    accuracies = leak(load_dataset("mosi-poria"))
    honest, leaked = accuracies.loc["all three"]
    assert honest < 77 < 90 < leaked
    fitted = (
        CATALOGUE["mosi-poria"].files["text_train"],
        CATALOGUE["mosi-poria"].files["video_test"],
    )
    assert [n for n, e in CATALOGUE.items() if set(fitted) & set(e.files.values())] == [
        "mosi-poria"
    ]
    assert list(load_dataset("mosi").train.vectors) == ["audio"]


def in_mirror(name):
    path = Path(os.environ.get("MSA_DATA_MIRROR", "no mirror")) / name
    return path if path.exists() else pytest.skip(f"no mirror holds {name}")


def test_real_csd_files_give_mosis_labels_and_words():
    found, listed = load_dataset(in_mirror("mosi")), load_dataset("mosi")
    assert found.counts() == listed.counts()
    splits = zip(found.by_name().values(), listed.by_name().values(), strict=True)
    pairs = [pair for a, b in splits for pair in zip(a.rows, b.rows, strict=True)]
    assert max(abs(a.score - b.score) for a, b in pairs) < 1e-5
    assert sum(a.text.lower() == b.text.lower() for a, b in pairs) >= 1934


def test_porias_real_pickle_holds_the_audio_of_his_tables():
    found = load_dataset(in_mirror("mosi_poria/audio_2way.pickle")).test
    listed = load_dataset("mosi-poria").test
    assert sorted(found.label_names) == sorted(listed.label_names)
    np.testing.assert_allclose(*(np.sort(s.vectors["audio"], axis=0) for s in (found, listed)))


def test_real_moud_transcripts():
    assert sum(load_dataset(in_mirror("moud_sample")).counts().values()) == 34


@pytest.mark.parametrize(
    ("dataset", "name"),
    [("mosi-aligned-small", "mctn"), ("mosi-aligned-small", "aobert"), ("youtube", "mctn")],
)
def test_models_train_on_real_steps(tiny_encoder, dataset, name):
    splits = load_dataset(dataset)
    if name == "mctn":
        kind, variants = StreamTask, mctn_variants.suited_to(splits, mctn_variants.VARIANTS)
    else:
        kind, variants = (
            PieceTask,
            aobert_variants.suited_to(splits, aobert_variants.VARIANTS, tiny_encoder),
        )
    task = kind(splits.train, splits.validation)
    fit = fit_one(task, name, variants[name].with_recipe(epochs=8, patience=8), 0, CPU)
    assert fit.history.epochs[-1]["loss"] < fit.history.epochs[0]["loss"]
    assert np.isfinite(task.predict(fit.model(), splits.test)).all()
