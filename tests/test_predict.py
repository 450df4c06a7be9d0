"""Each chapter's main model, from a user's table to predictions for another."""

import csv
import json
import os
import shutil
import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import msa_lib
from msa_lib.cli import main
from msa_lib.data.datasets import load_dataset
from msa_lib.errors import DataError
from msa_lib.papers import absa, aobert, bclstm, ket, mctn, rntn
from msa_lib.papers.absa.task import AspectTask
from msa_lib.papers.aobert.task import PieceTask
from msa_lib.papers.bclstm.task import VideoTask
from msa_lib.papers.goal import Goal
from msa_lib.papers.ket.knowledge import Knowledge
from msa_lib.papers.ket.task import DialogueTask
from msa_lib.papers.mctn.task import StreamTask
from msa_lib.papers.rntn.task import TreeTask
from msa_lib.training.grid import fit_one
from tests.helpers import CPU, ROOT, own_table

pytestmark = pytest.mark.usefixtures("chain_parser")

KINDS = {"rntn": "trees", "absa": "aspects", "ket": "dialogues"}
KINDS |= dict.fromkeys(("bclstm", "mctn", "aobert"), "utterances")
TREES = str(ROOT / "tests/formats/model-1")


def fitted(chapter, frame, encoder, epochs=2, columns=None, vectors=None):
    splits = load_dataset(frame, KINDS[chapter], columns)
    given = splits.train, splits.validation
    paper = next(
        m.PAPER for m in (rntn, absa, ket, bclstm, mctn, aobert) if m.PAPER.chapter == chapter
    )
    variants = {paper.main: paper.variants_for("sample")[paper.main]}
    if chapter == "rntn":
        task, variants = TreeTask(*given), rntn.variants.suited_to(splits.train, variants)
    elif chapter == "absa":
        task, variants = AspectTask(*given, {}, CPU), absa.variants.with_encoder(variants, encoder)
    elif chapter == "ket":
        task = DialogueTask(
            *given, Knowledge({("good", "soup"): 1.0}, {"good": (1, 1), "bad": (0, 0)})
        )
    elif chapter == "bclstm":
        task, variants = VideoTask(*given, CPU), bclstm.variants.suited_to(splits, variants)
    elif chapter == "mctn":
        task, variants = (
            StreamTask(*given),
            mctn.variants.suited_to(splits, variants, None, vectors),
        )
    else:
        task, variants = PieceTask(*given), aobert.variants.suited_to(splits, variants, encoder)
    variant = variants[paper.main].with_recipe(epochs=epochs, patience=epochs)
    return splits, fit_one(task, paper.main, variant, 0, CPU)


@pytest.fixture(autouse=True)
def short_extractors(monkeypatch):
    recipe = bclstm.task.extractor_recipe(100)
    monkeypatch.setattr(bclstm.task, "extractor_recipe", lambda n: replace(recipe, epochs=8))


@pytest.mark.parametrize("labels", ["classes", "scores"])
@pytest.mark.parametrize("chapter", KINDS)
def test_raw_rows_get_what_training_scored_alone_or_in_any_batch(
    chapter, labels, tiny_encoder, tmp_path, cache, monkeypatch
):
    monkeypatch.setattr("msa_lib.training.predicting.reduced_precision", lambda device: None)
    frame = own_table(labels)
    splits, fit = fitted(chapter, frame, tiny_encoder)
    outputs = fit.task.predict(fit.model(), splits.test)
    expected = fit.task.goal.table({}, outputs[splits.test.roots] if chapter == "rntn" else outputs)
    fit.save(tmp_path / "model", splits.table)
    shutil.rmtree(cache)
    model = msa_lib.load((tmp_path / "model").rename(tmp_path / "moved"), precision="float32")
    numbers = list(expected.select_dtypes("number"))
    assert numbers == (["score"] if labels == "scores" else ["p_2", "p_10", "p_so_so"])

    test = frame[frame.split == "test"]
    np.testing.assert_allclose(model.predict(test)[numbers], expected[numbers], atol=2e-5)
    first = test[: 1 if chapter != "bclstm" else 3]  # bc-LSTM reads a whole video
    np.testing.assert_allclose(
        model.predict(first)[numbers], expected[numbers][: len(first)], atol=2e-5
    )

    # Dialogues and videos are scattered over the file, and over many chunks.
    monkeypatch.setattr("msa_lib.data.spool.CHUNK_ROWS", 7)
    mixed = frame.sample(frac=1, random_state=0)
    mixed.to_csv(tmp_path / "new.csv", index=False)
    found = model.predict(tmp_path / "new.csv").set_axis(mixed.index)
    assert found.text.tolist() == mixed.text.tolist()
    np.testing.assert_allclose(found.loc[test.index, numbers], expected[numbers], atol=2e-5)
    assert list(model.predict(frame[:0])) == list(found)


@pytest.mark.parametrize("labels", ["classes", "scores"])
def test_rntn_learns_from_sentence_labels_alone(labels):
    splits, fit = fitted("rntn", own_table(labels), None, epochs=40)
    goal, outputs = fit.task.goal, fit.task.predict(fit.model(), splits.test)[splits.test.roots]
    found = goal.measures(splits.test, goal.answers(outputs))
    assert found["corr"].value > 0.8 if goal.is_scored else found["accuracy"].value > 80


def test_bands_come_from_training_and_their_expected_value_is_the_score():
    frame = pd.DataFrame({"text": list("abcdefgh"), "label": [1, 1, 1, 1, 2.5, 4, 3, 99]})
    splits = load_dataset(frame.assign(split=[*["train"] * 6, "dev", "test"]), "trees")
    goal = Goal.in_classes(splits.train)
    assert (goal.edges, goal.means, goal.targets(splits.test)) == ([2.5], [1, 3.25], [1])
    assert goal.table({}, np.array([[0.2, 0.8]])).to_dict("list") == {"score": [pytest.approx(2.8)]}


def test_plain_values_in_python(tiny_encoder, tmp_path):
    def model(chapter):
        fitted(chapter, own_table().filter(regex="^(?!audio)"), tiny_encoder, 1)[1].save(tmp_path)
        return msa_lib.load(tmp_path)

    found = model("rntn").predict(["not good", "[not good]", "", "(Sigh) good [sic]"])
    assert found.label.isna().tolist() == [False, False, True, False]
    assert found.p_2[0] == found.p_2[1]
    found = model("absa").predict(("Good soup, bad tea", ["soup", "tea"]))
    assert found[["aspect", "start"]].to_numpy().tolist() == [["soup", 5], ["tea", 15]]
    assert model("ket").predict([("A", "Hi"), "Go away"]).speaker.tolist() == ["A", ""]
    words = model("mctn")
    assert words.predict(["good", "bad"]).p_2[1] == pytest.approx(words.predict("bad").p_2[0])
    (tmp_path / "new.txt").write_text("good\n\nbad\n")
    assert words.predict(tmp_path / "new.txt").p_2.equals(words.predict(["good", "bad"]).p_2)
    with pytest.raises(DataError, match="Cannot read"):
        words.predict("missing.mp4")


def test_a_model_remembers_its_columns_and_refuses_other_features(tmp_path):
    frame = own_table().rename(columns={"text": "Review"})
    splits, fit = fitted("bclstm", frame, None, columns="text=Review")
    fit.save(tmp_path, splits.table)
    model = msa_lib.load(tmp_path)
    assert model.predict(frame).p_2.equals(model.predict(own_table().iloc[:, ::-1]).p_2)
    with pytest.raises(DataError, match="differ in audio_2"):
        model.predict(frame.rename(columns={"audio_2": "audio_9"}))


def test_a_model_carries_its_file_of_word_vectors(tmp_path):
    (vectors := tmp_path / "vectors.vec").write_text("good 1 0\nbad 0 1\n")
    splits, fit = fitted("mctn", own_table(), None, vectors=str(vectors))
    expected = fit.task.predict(fit.model(), splits.test)
    fit.save(tmp_path / "model")
    vectors.unlink()
    found = msa_lib.load(tmp_path / "model").predict(splits.test.texts)
    np.testing.assert_allclose(found.filter(regex="^p_"), expected, atol=1e-6)


GIVEN = [
    ["ID", "=note", "text", "Label"],
    ["007", "=HYPERLINK(A1)", "not good", "-1,5"],
    ["NA", "@home", "", "+1"],
    ["1.10", "two\nlines", "-good-", ""],
]


def predicted(tmp_path, out):
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows(GIVEN)
    assert main(["predict", TREES, str(tmp_path / "in.csv"), "--out", str(tmp_path / out)]) == 0
    return tmp_path / out


@pytest.mark.parametrize(("out", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
def test_output_has_the_inputs_cells_with_formulas_as_text(tmp_path, out, separator):
    with predicted(tmp_path, out).open(newline="") as file:
        rows = list(csv.reader(file, delimiter=separator))
    assert [row[:4] for row in rows] == [
        ["ID", "'=note", "text", "input_Label"],
        ["007", "'=HYPERLINK(A1)", "not good", "-1,5"],
        ["NA", "'@home", "", "+1"],
        ["1.10", "two\nlines", "'-good-", ""],
    ]
    assert (rows[0][4], rows[1][4], rows[2][4:]) == ("label", "very positive", [""] * 6)


def test_xlsx_and_json_lines_need_no_apostrophe(tmp_path):
    rows = list(openpyxl.load_workbook(predicted(tmp_path, "out.xlsx")).active.rows)
    assert [cell.value for cell in rows[1][:4]] == GIVEN[1]
    assert not [cell for row in rows for cell in row if cell.data_type == "f"]
    lines = list(map(json.loads, predicted(tmp_path, "out.jsonl").read_text().splitlines()))
    assert [list(line.values())[:4] for line in lines] == GIVEN[1:]
    assert lines[1]["label"] is None


def test_a_dataframe_keeps_its_index_types_and_empty_rows():
    frame = pd.DataFrame({"text": ["good", None, "not good"], 5: [1.5, np.nan, 2]}, list("zzy"))
    found = msa_lib.load(TREES).predict(frame)
    pd.testing.assert_frame_equal(found[["text", 5]], frame, check_column_type=False)
    assert found.label.isna().tolist() == [False, True, False]


def test_every_line_of_a_plain_file_is_a_sentence_even_from_a_pipe(tmp_path):
    lines = ["Good, (I think", "  not good", "Text", "good"]
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["\n".join(lines)]).start()
    assert msa_lib.load(TREES).predict(pipe).text.tolist() == [line.strip() for line in lines]


def test_a_text_past_the_limit_is_refused_before_anything_is_predicted(tmp_path, monkeypatch):
    (tmp_path / "in.txt").write_text("good\n" * 5000 + "a" * 10_001)
    model = msa_lib.load(TREES)
    monkeypatch.setattr(model, "outputs", lambda examples: pytest.fail("it began"))
    with pytest.raises(DataError, match=r"line 5001: .* 10,000 characters"):
        model.predict(tmp_path / "in.txt")


@pytest.mark.parametrize("chapter", ["rntn", "ket"])
def test_ten_times_the_rows_take_no_more_memory(chapter, tmp_path, monkeypatch):
    fitted(chapter, own_table(), None, 1)[1].save(tmp_path)
    model, peaks = msa_lib.load(tmp_path), []
    monkeypatch.setattr("msa_lib.data.spool.CHUNK_ROWS", 100)
    for count in (200, 200, 2000):
        lines = (f"{k % (count // 2)},good,{f'{k} ' * 400}\n" for k in range(count))
        (tmp_path / "in.csv").write_text("dialogue_id,text,note\n" + "".join(lines))
        monkeypatch.setattr("msa_lib.data.text_files._encoding", lambda path: "utf-8")
        tracemalloc.start()
        assert sum(map(len, model.stream(tmp_path / "in.csv"))) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
