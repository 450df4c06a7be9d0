"""Each reader, on files built to the documented layouts."""

import os
import pickle

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msa_lib.data.cells import as_number, seconds
from msa_lib.data.datasets import SAMPLES, load_dataset
from msa_lib.data.multimodal.sources import read_source
from msa_lib.data.multimodal.steps import Steps
from msa_lib.data.multimodal.utterances import Sequences, Utterance, Utterances, overlap_means
from msa_lib.errors import DataError

SAMPLE = SAMPLES / "utterances" / "train.csv"
RNG = np.random.default_rng(0)


def dump(path, content):
    path.write_bytes(pickle.dumps(content))
    return path


def steps_of(utterances, modality):
    return [steps.tolist() for steps in utterances.sequences[modality].split()]


def table(tmp_path, text):
    (tmp_path / "mine.csv").write_text(text)
    return load_dataset(tmp_path / "mine.csv", "utterances")


@pytest.mark.parametrize(
    "save",
    [
        lambda frame: frame.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n"),
        lambda frame: "\ufeffMy reviews\n\n" + frame.to_csv(index=False, sep="\t") + "\n\n",
        lambda frame: frame.rename(columns=lambda n: n.replace("_", " ").title()).to_csv(
            index=False
        ),
        lambda frame: frame.iloc[::-1, ::-1].to_csv(index=False),
        lambda frame: frame.rename(columns={"clip_id": "start"})[::-1].to_csv(),
    ],
)
def test_a_table_as_people_save_it_is_the_clean_one(tmp_path, save):
    (tmp_path / "saved.csv").write_text(save(pd.read_csv(SAMPLE)), newline="")
    clean = load_dataset("sample", "utterances")
    assert load_dataset(tmp_path / "saved.csv").fingerprints() == clean.fingerprints()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1,hi,1,loud", "line 2, audio_1: 'loud' is not a number"),
        ("a,1,hi,1,0\na,1,ho,0,0", "video a has clip 1 twice"),
        (",1,hi,1,0", "line 2: video_id is empty"),
        ("a,x,hi,1,0", "line 2: clip_id must be a whole number"),
        ("a,1,hi,0.5,0\nb,1,ho,good,0", "scores, but one is 'good'"),
        ("a,1,hi,,0", "no labelled utterances"),
        ("a,1,hi,1,0\nb,1,ho,0,0", "too few"),
        (f"a,1,{'x' * 10_001},1,0", "line 2: the text is over the limit"),
    ],
    ids=range(8),
)
def test_a_faulty_table_is_refused_with_the_cause(tmp_path, rows, message):
    with pytest.raises(DataError, match=message):
        table(tmp_path, f"video_id,clip_id,text,label,audio_1\n{rows}")


def test_whole_numbers_name_classes_and_other_numbers_are_scores(tmp_path):
    def labels(*cells):
        rows = "".join(
            f"{split}{k},hi,{cell},{split}\n"
            for split in ("train", "dev", "test")
            for k, cell in enumerate(cells)
        )
        return table(tmp_path, f"video_id,text,label,split\n{rows}")

    assert labels("-1", "0", "1.0").train.label_names == ["-1", "0", "1"]
    scored = labels("-1", "0", "1.5", "")
    assert scored.train.label_names == ["negative", "positive", "positive"]
    assert scored.train.scores.tolist() == [-1, 0, 1.5]
    assert "1 utterances of the train split have no label" in " ".join(scored.notes)


@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 14)), min_size=1, max_size=30))
def test_groups_join_exactly_the_videos_that_speakers_link(pairs):
    rows = [Utterance(f"v{v}", k, speaker=f"s{s}" if s else "") for k, (v, s) in enumerate(pairs)]
    groups = Utterances.of(rows, "").groups
    linked = np.array([[v == w or s == t != 0 for w, t in pairs] for v, s in pairs], float)
    assert np.array_equal(groups[:, None] == groups, np.linalg.matrix_power(linked, 32) > 0)


def test_cut_splits_keep_speakers_apart_and_say_when_they_cannot(tmp_path):
    people = [{row.speaker for row in s.rows} for s in load_dataset(SAMPLE).by_name().values()]
    assert sum(map(len, people)) == len(set.union(*people)) == 25
    alone = table(tmp_path, pd.read_csv(SAMPLE).assign(speaker="Me").to_csv(index=False))
    assert [len(split.videos) for split in alone.by_name().values()] == [18, 6, 6]
    assert "train and test share 1 speakers." in alone.notes


@given(
    st.lists(st.lists(st.sampled_from([1.0, -2.0, 5.0, np.nan, -np.inf]), max_size=4), min_size=1)
)
def test_a_summary_is_the_mean_and_maximum_of_the_finite_steps(lists):
    lists = [[3.0], *lists]
    known = [[value for value in each if np.isfinite(value)] or [np.nan] for each in lists]
    found = Sequences.of([np.reshape(each, (-1, 1)) for each in lists]).summary()
    np.testing.assert_allclose(found, [[np.mean(k), np.max(k)] for k in known], rtol=1e-6)


@given(st.lists(st.tuples(st.integers(-4, 44), st.integers(1, 12)), max_size=5))
def test_a_word_gets_the_mean_of_the_frames_that_overlap_it(words):
    starts, values = np.arange(0, 40, 2), np.arange(20.0) ** 2
    spans = np.array([(start, start + size) for start, size in words]).reshape(-1, 2)
    found = overlap_means(values[:, None], np.column_stack([starts, starts + 3]), spans)
    inside = [values[(starts < end) & (starts + 3 > start)] for start, end in spans]
    np.testing.assert_allclose(
        found[:, 0], [v.mean() if len(v) else np.nan for v in inside], rtol=1e-5
    )


def test_numbers_and_times():
    assert [as_number(c) for c in ("1,5", "\N{MINUS SIGN}2", "1E-1", ".5")] == [1.5, -2, 0.1, 0.5]
    assert np.isnan([as_number(cell) for cell in ("1,234.5", "1_0", "nan", "")]).all()
    assert [seconds(cell, "") for cell in ("75,5", "1:15.5", "1:01:15")] == [75.5, 75.5, 3675]


def test_mmsa(tmp_path):
    audio = np.array([[[0], [1], [-np.inf], [0]], [[0], [3], [0], [0]]])
    part = {
        "id": ["a_b$_$10", "a_b$_$2"],
        "raw_text": np.array(["so good", "bad"]),
        "regression_labels": np.array([1.2, -2]),
        "audio": audio,
        "vision": np.array([[[0], [0], [5], [0]], [[0], [6], [0], [0]]]),
    }
    splits = load_dataset(
        dump(tmp_path / "aligned_50.pkl", dict.fromkeys(["train", "valid", "test"], part))
    )
    assert [(row.id, row.score) for row in splits.test.rows] == [("a_b_2", -2), ("a_b_10", 1.2)]
    assert steps_of(splits.test, "visual") == [[[6]], [[0], [5]]]
    np.testing.assert_equal(steps_of(splits.test, "audio"), [[[3]], [[1], [np.nan]]])
    assert splits.train.streams()["audio"] == ["1 values a word"]

    lengths = {"audio_lengths": [1, 3], "vision_lengths": [4, 2]}
    found = read_source(dump(tmp_path / "unaligned_50.pkl", {"train": part | lengths})).splits[
        "train"
    ]
    assert [found.sequences[m].counts.tolist() for m in ("audio", "visual")] == [[1, 3], [4, 2]]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (np.array([[b"_x_1_7", b"0", b"1"], [b"_x_1_3", b"0", b"1"]]), ["_x_1_7", "_x_1_3"]),
        (np.array([["vid", "10.5", "12"], ["vid", "9", "10"]]), ["vid_2", "vid_1"]),
        (None, ["train-1_1", "train-2_1"]),
    ],
)
def test_mult(tmp_path, ids, expected):
    padded = np.array([[[0, 0], [0, 0], [1, 2]], [[0, 0], [3, 4], [5, 6]]], float)
    part = {"text": padded, "audio": padded[..., :1], "vision": padded[..., 1:]}
    part |= {"labels": np.arange(14.0).reshape(2, 1, 7)} | ({} if ids is None else {"id": ids})
    found = read_source(dump(tmp_path / "mosi_data.pkl", {"train": part})).splits["train"]
    assert [row.id for row in found.rows] == expected
    assert steps_of(found, "text") == [[[1, 2]], [[3, 4], [5, 6]]]
    assert found.rows[1].emotions == (8, 9, 10, 11, 12, 13)
    assert (found.has_words, found.modalities) == (False, "tav")


def test_mag_bert_whole_and_in_parts(tmp_path):
    visual, audio = RNG.normal(size=(2, 3)), RNG.normal(size=(2, 5))
    items = [
        ((["very", b"good"], visual, audio), np.array([[y]]), f"v[{k}]")
        for k, y in enumerate([1.5, -1])
    ]
    whole = load_dataset(dump(tmp_path / "mosi.pkl", {"train": items, "val": items, "test": items}))
    assert (whole.train.rows[0].id, whole.train.texts) == ("v_1", ["very good"] * 2)
    np.testing.assert_allclose(steps_of(whole.train, "audio")[0], audio, rtol=1e-6)
    assert "train and test share 1 videos, such as v." in whole.notes
    (tmp_path / "parts").mkdir()
    for name in ("train", "dev", "test"):
        dump(
            tmp_path / f"parts/{name}.pkl",
            [
                (([4, 2], visual, audio, ["very", "good"]), y, f"v[{k}]")
                for k, y in enumerate([1.5, -1])
            ],
        )
    assert load_dataset(tmp_path / "parts").fingerprints() == whole.fingerprints()
    with pytest.raises(DataError, match="one step of features for each word"):
        load_dataset(dump(tmp_path / "bad.pkl", [((["good"], visual, audio), 1.0, "v[0]")]))


def test_porias_pickles(tmp_path):
    x, y = np.arange(12.0).reshape(2, 3, 2), np.array([[1, 0, 0], [0, 1, 1]])
    for name, scale in (("text", 1), ("video", 10)):
        dump(tmp_path / f"{name}_2way.pickle", (scale * x, y, scale * x, y, 3, [1, 3], [2, 2]))
    found = read_source(tmp_path).splits
    assert found["train"].label_names == ["positive", "negative", "positive", "positive"]
    assert found["test"].vectors["visual"][:, 0].tolist() == [0, 20, 60, 80]

    hot = np.eye(3)[2 * y]
    dump(tmp_path / "audio_3way.pickle", (x, hot, 0, 0, x, hot, 3, [1, 3], 0, [2, 2], 0, 0, 0))
    assert read_source(tmp_path / "audio_3way.pickle").splits["test"].label_names == list("2002")
    with pytest.raises(DataError, match="two labellings"):
        read_source(tmp_path)

    keys = [f"{name}_{split}" for name in ("text", "audio", "video") for split in ("train", "test")]
    content = dict.fromkeys(keys, x) | {f"{s}_mask": y for s in ("train", "test")}
    content |= {f"{split}_label": y for split in ("train", "test")}
    found = read_source(dump(tmp_path / "unimodal_mosi.pickle", content)).splits
    assert found["train"].vectors["audio"][:, 0].tolist() == [0, 8, 10]


def test_iemocap_is_split_by_session(tmp_path):
    keys = [f"Ses0{session}F_impro0{k}" for session in range(1, 6) for k in (1, 2)]
    columns = [
        [1, 2],
        ["M", "F"],
        [0, 3],
        *[[np.ones(n), np.zeros(n)] for n in (2, 3, 4)],
        ["a", "b"],
    ]
    content = (*(dict.fromkeys(keys, column) for column in columns), set(keys[:8]), set(keys[8:]))
    splits = load_dataset(dump(tmp_path / "IEMOCAP_features_raw.pkl", content), "utterances")
    assert [len({row.speaker for row in s.rows}) for s in splits.by_name().values()] == [6, 2, 2]
    assert splits.test.label_names[:2] == ["happy", "angry"]
    assert [x.shape[1] for x in splits.test.vectors.values()] == [2, 3, 4]


def test_ur_funny(tmp_path):
    files = {
        "data_folds": {"train": [6, 7], "dev": [8], "test": [9]},
        "humor_label_sdk": {6: 0, 7: 1, 8: 0, 9: 1},
        "language_sdk": {
            k: {"punchline_sentence": f"ha {k}", "context_sentences": ["so", "then"]}
            for k in (6, 7, 8, 9)
        },
        "covarep_features_sdk": {
            k: {"punchline_features": np.full((2, 1), k)} for k in (6, 7, 8, 9)
        },
    }
    for name, content in files.items():
        dump(tmp_path / f"{name}.pkl", content)
    found = load_dataset(tmp_path).validation
    assert (found.texts, found.label_names, found.rows[0].before) == (
        ["ha 8"],
        ["not funny"],
        "so then",
    )
    assert (steps_of(found, "audio"), found.modalities) == ([[[8], [8]]], "ta")

    (tmp_path / "language_sdk.pkl").unlink()
    dump(tmp_path / "word_embedding_list.pkl", [[0.0], [0.5], [1.0]])
    dump(
        tmp_path / "word_embedding_indexes_sdk.pkl",
        {k: {"punchline_embedding_indexes": [2, 1]} for k in (6, 7, 8, 9)},
    )
    assert steps_of(load_dataset(tmp_path).test, "text") == [[[1], [0.5]]]


def write_csd(path, **videos):
    with h5py.File(path, "w") as file:
        for video, (features, intervals) in videos.items():
            file[f"root/data/{video}/features"] = np.array(features)[:, None]
            file[f"root/data/{video}/intervals"] = np.array(intervals, float)


def test_csd_files_are_aligned_by_word(tmp_path):
    labels = ([1.5, -1], [(0, 2), (2, 4)])
    words = ([b"so", b"sp", b"good", b"no"], [(0, 1), (1, 1.2), (1.2, 2.1), (3, 4)])
    frames = ([1, 2, 3, -np.inf, 5, 6, 7, 8], [(t / 2, t / 2 + 0.5) for t in range(8)])
    write_csd(tmp_path / "CMU_Labels.csd", a=labels, b=labels)
    write_csd(tmp_path / "CMU_TimestampedWords.csd", a=words, b=words)
    write_csd(tmp_path / "CMU_TimestampedWordVectors.csd", a=frames)
    write_csd(tmp_path / "CMU_COVAREP.csd", a=frames)
    (tmp_path / "folds.csv").write_text("video_id,mode\na,train\nb,test\n")
    found = read_source(tmp_path).splits
    assert found["train"].texts == ["so good", "no"]
    assert steps_of(found["train"], "audio") == [[[1.5], [4]], [[7.5]]]
    assert np.isnan(found["test"].sequences["audio"].values).all()
    write_csd(tmp_path / "CMU_OpenSmile.csd", a=frames)
    with pytest.raises(DataError, match="both hold audio"):
        read_source(tmp_path)


def test_mfn(tmp_path):
    x = np.pad(RNG.normal(size=(2, 3, 325)), ((0, 0), (2, 0), (0, 0)))
    for split in ("train", "valid", "test"):
        for name, array in (("X", x), ("y", [-0.5, 2])):
            with h5py.File(tmp_path / f"{name}_{split}.h5", "w") as file:
                file["data"] = array
    test = load_dataset(tmp_path).test
    np.testing.assert_allclose(steps_of(test, "audio"), x[:, 2:, 300:305], rtol=1e-6)
    assert test.scores.tolist() == [-0.5, 2]
    (tmp_path / "y_test.h5").write_text("not HDF5")
    with pytest.raises(DataError, match="not laid out like MFN"):
        load_dataset(tmp_path)


def test_moud(tmp_path):
    for number, column in enumerate(["Speech", "transcription", "speech"]):
        lines = [
            f'"#starttime";"#endtime";"{column}";"sentimentAnnotations"',
            '0;1,5;"sí; bien";"1"',
            '2;3;"eh";"0"',
            '3;4;"mal";"-1"',
        ]
        (tmp_path / f"{number}_books.csv").write_text("\n".join(lines))
    splits = load_dataset(tmp_path)
    assert (splits.test.texts, splits.test.label_names) == (
        ["sí; bien", "mal"],
        ["positive", "negative"],
    )
    assert "3 utterances of the train split have no label" in " ".join(splits.notes)


def test_a_pickle_cannot_run_code_and_a_strange_one_gets_a_message(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(DataError, match="could run code"):
        load_dataset(dump(tmp_path / "mosi.pkl", {"train": Trap()}))
    assert not (tmp_path / "ran").exists()
    for content in (3, {"train": {"labels": [1]}}, {"other": []}, [[1, 2]]):
        with pytest.raises(DataError, match="not laid out like"):
            load_dataset(dump(tmp_path / "mosi.pkl", content))


def test_word_vectors_come_from_a_users_file(tmp_path):
    (tmp_path / "es.vec").write_text("3 2\nBien 9 9\nbien 1 2\nmal 3 4\nMal 9 9\n")
    utterances = Utterances.of([Utterance("v", 1, "¡Bien! mal-bien qué"), Utterance("v", 2)], "")
    table, ids = Steps.of(utterances, "text", str(tmp_path / "es.vec"))
    np.testing.assert_equal(
        [table[k] for k in ids], [np.array([[1, 2], [2, 3], [0, 0]]), [[np.nan] * 2]]
    )
