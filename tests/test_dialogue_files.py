import csv
import io
import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msa_lib.data.datasets import SAMPLES, load_dataset
from msa_lib.data.dialogue_files import dialogues_in, open_dialogues
from msa_lib.data.dialogues import Turn
from msa_lib.data.pickles import read_pickle
from msa_lib.errors import DataError

CLEAN = """Utterance,Speaker,Emotion,Dialogue_ID,Utterance_ID
"Well, no",A,anger,1,2
NA,B,joy,1,10
007,A,joy,01,0
"""
TURNS = (
    (Turn("Well, no", "A", "anger"), Turn("NA", "B", "joy")),
    (Turn("007", "A", "joy"),),
)


def read(tmp_path, text):
    (tmp_path / "talk.csv").write_bytes(text.encode())
    table = open_dialogues(tmp_path / "talk.csv", {}).needing("label", "emotion")
    return dialogues_in(list(table.rows())).dialogues


def with_separator(separator):
    return CLEAN.replace(",", separator).replace(f"Well{separator}", "Well,")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        with_separator(";"),
        with_separator("\t"),
        with_separator("\t").replace('"', ""),
        "My dialogues,,,,\n\n" + CLEAN.replace("\nNA", "\n,,,,\n\nNA"),
        "Text, as exported\n" + CLEAN,
        CLEAN.replace("Utterance,", "TEXT, ").replace("Emotion", '"Label"').replace("_ID", " id"),
        CLEAN.replace("joy,1", " Joy ,1").replace("\n", ",\n"),
        CLEAN.replace("anger", "Anger.").replace("A,joy", "A,\N{FULLWIDTH LATIN SMALL LETTER J}oy"),
        CLEAN.replace(",2\n", ",2.0\n"),
        "\n".join(CLEAN.split("\n")[k] for k in (0, 2, 3, 1)),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(tmp_path, text):
    assert read(tmp_path, text).dialogues == TURNS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Well, no"', "Well, no", "line 2: 6 cells"),
        ('"Well, no"', '"Well, no', "line 2: a quoted cell"),
        ("NA,B,", "NA,", "line 3: 4 cells"),
        ("NA,", ",", "line 3: text is empty"),
        (",1,10", ",,10", "line 3: dialogue_id is empty"),
        (",10", ",2", "line 3: line 2 is the same turn"),
        (",10", ",ten", "line 3: utterance_id must be"),
        ("Emotion", "Mood", "no column label"),
        ("Speaker", "Label", "both label and emotion"),
        ("Speaker", "emotion", "two columns"),
        ("Dialogue_ID", "Chat", "no column dialogue_id"),
        ("Utterance,", "Words,", "no header row"),
        ("NA", "x" * 10_001, "10,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, CLEAN.replace(old, new))


@given(
    st.lists(st.text("a,;\"' é=", min_size=1).filter(str.strip), min_size=1),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_spreadsheets_quoting(tmp_path_factory, texts, separator):
    file = io.StringIO()
    rows = [["dialogue_id", "text", "label"], *([1, text, "joy"] for text in texts)]
    csv.writer(file, delimiter=separator).writerows(rows)
    assert read(tmp_path_factory.getbasetemp(), file.getvalue()).texts == [t.strip() for t in texts]


def test_a_turns_words_ignore_how_spaces_accents_and_apostrophes_were_typed():
    typed = Turn("It\N{RIGHT SINGLE QUOTATION MARK}s\xa0a  Cafe\N{COMBINING ACUTE ACCENT}")
    assert typed.words == ["it", "'s", "a", "caf\xe9"]


def test_ec_labels_the_last_turn_and_keeps_stray_quotation_marks(tmp_path):
    found = read(
        tmp_path, 'id\tturn1\tturn2\tturn3\tlabel\n0\t"hi\t\tbad\tSad\n1\ta\tb"\tc\tothers\n'
    )
    assert [turn.text for turn in found.turns] == ['"hi', "", "bad", "a", 'b"', "c"]
    assert (found.label_names, found.metric) == (["sad", "others"], "micro_f1_emotions")


def test_an_emorynlp_dialogue_is_a_season_episode_and_scene(tmp_path):
    rows = "Utterance,Emotion,Scene_ID,Season,Episode\na,x,1,1,11\nb,x,1,11,1\nc,y,1,1,11\n"
    assert [len(dialogue) for dialogue in read(tmp_path, rows).dialogues] == [2, 1]


def test_splits_are_cut_by_dialogue_and_no_turn_is_lost(tmp_path):
    text = (SAMPLES / "dialogues/train.csv").read_text().replace(",joy\n", ",\n", 1)
    (tmp_path / "all.csv").write_text(text)
    splits = load_dataset(tmp_path / "all.csv")
    parts = splits.by_name().values()
    assert sum(len(part.turns) for part in parts) == text.count("\n") - 1
    assert sum(len(set(part.groups)) for part in parts) == len({g for p in parts for g in p.groups})
    assert any(note.startswith("1 turns") for note in splits.notes)


def iemocap(labels=(0, 5)):
    keys = [f"Ses{k:02}" for k in range(12)]
    features = {key: [np.ones(3, np.float32)] * 2 for key in keys}
    sentences = {key: [key, "caf\xe9"] for key in keys}
    by_turn = dict.fromkeys(keys, ("M", "F")), dict.fromkeys(keys, tuple(np.array(labels)))
    return ({}, *by_turn, features, features, features, sentences, set(keys[:11]), set(keys[11:]))


@pytest.mark.parametrize("protocol", range(6))
def test_iemocap_in_porias_layout(tmp_path, protocol):
    (tmp_path / "IEMOCAP.pkl").write_bytes(pickle.dumps(iemocap(), protocol))
    splits = load_dataset(tmp_path / "IEMOCAP.pkl")
    assert splits.counts() == {"train": 20, "validation": 2, "test": 2}
    assert splits.test.turns == [Turn("Ses11", "M", "happy"), Turn("caf\xe9", "F", "frustrated")]


@pytest.mark.parametrize("content", [iemocap((0, 6)), iemocap((0, -1)), iemocap((0,)), [1, 2], 3])
def test_another_pickle_is_refused(tmp_path, content):
    (tmp_path / "other.pkl").write_bytes(pickle.dumps(content))
    with pytest.raises(DataError, match="not laid out like"):
        load_dataset(tmp_path / "other.pkl")


@pytest.mark.parametrize("protocol", range(6))
def test_arrays_come_out_of_a_pickle_as_they_went_in(tmp_path, protocol):
    arrays = [np.arange(6.0).reshape(2, 3).T, np.array([1], ">i2"), np.array(["ab", "c"])]
    arrays += [np.array(["a", 1], object), np.zeros((0, 3)), np.array([True]), np.float32(2)]
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(arrays, protocol))
    np.testing.assert_equal(read_pickle(tmp_path / "a.pkl"), arrays)


def test_a_pickle_runs_no_code(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "a.pkl").write_bytes(pickle.dumps(np.array([Maker()])))
    with pytest.raises(DataError, match="mkdir, which could run code"):
        read_pickle(tmp_path / "a.pkl")
    assert not (tmp_path / "made").exists()
