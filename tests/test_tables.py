"""A user's table, in each format and as people save it, for each kind of data."""

import csv
import io
import json
import zipfile
from collections import Counter

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msa_lib.data import text_files
from msa_lib.data.columns import parse_columns
from msa_lib.data.datasets import KINDS, load_dataset
from msa_lib.data.labels import canonical
from msa_lib.data.tables import open_table
from msa_lib.errors import DataError, SettingError

pytestmark = pytest.mark.usefixtures("chain_parser")

ODD = ["NA", "007", "café, “fine”; 5€", "two\nlines", "=1+1", 'a 12" pizza', "None"]


def reviews(count=40, labels=("positive", "negative")):
    texts = [*ODD, *(f"soup number {k}" for k in range(count))][:count]
    return pd.DataFrame(
        {
            "text": texts,
            "aspect": [text.split()[0] for text in texts],
            "dialogue_id": np.arange(count) // 2,
            "audio_1": np.arange(count) / 4,
            "label": [labels[k % len(labels)] for k in range(count)],
        }
    )


def saved(folder, content, name="mine.csv"):
    path = folder / name
    if name.endswith(".xlsx"):
        workbook = openpyxl.Workbook()
        workbook.active.append(["A sheet of notes"])
        sheet = workbook.create_sheet()
        for row in [["My reviews"], [], list(content), *content.to_numpy().tolist()]:
            sheet.append([None, *row])
        for cell in (cell for row in sheet.rows for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
        workbook.save(path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def as_csv(frame, **options):
    return frame.to_csv(index=False, **options)


WAYS = {
    "semicolons.csv": lambda f: as_csv(f, sep=";", decimal=",", lineterminator="\r\n"),
    "bom.csv": lambda f: as_csv(f).encode("utf-8-sig"),
    "western.csv": lambda f: as_csv(f, lineterminator="\r\n").encode("cp1252"),
    "unicode.txt": lambda f: as_csv(f, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "tabs.tsv": lambda f: as_csv(f, sep="\t"),
    "title.csv": lambda f: "Text, as exported\n\n" + as_csv(f).replace("\nsoup", "\n,,,,\n\nsoup"),
    "excel.csv": lambda f: "sep=;\n" + as_csv(f, sep=";", quoting=csv.QUOTE_ALL),
    "capitals.csv": lambda f: as_csv(f.rename(columns=lambda n: f" {n.replace('_', ' ').title()}")),
    "labels.csv": lambda f: as_csv(
        f.assign(label=np.where(f.index % 3, f.label, f.label.str.title() + " "))
    ),
    "joined.csv": lambda f: as_csv(f[:9]) + as_csv(f[9:]),
    "indexed.csv": lambda f: f.iloc[:, ::-1].to_csv(),
    "lines.jsonl": lambda f: f.to_json(orient="records", lines=True).replace('"text"', '"Text"', 3),
    "book.xlsx": lambda f: f,
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", WAYS)
def test_a_table_as_people_save_it_is_the_dataframe(tmp_path, kind, name):
    clean = load_dataset(reviews(), kind)
    assert sum(clean.counts().values()) == 40
    found = load_dataset(saved(tmp_path, WAYS[name](reviews()), name), kind)
    assert found.fingerprints() == clean.fingerprints()


def test_texts_that_look_like_something_else_stay_as_they_are(tmp_path):
    splits = load_dataset(saved(tmp_path, as_csv(reviews())), "dialogues")
    assert {text for split in splits.by_name().values() for text in split.texts} >= set(ODD)


@given(
    st.lists(st.text("a,;\"' é=\n", min_size=1).filter(str.strip), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_survives_a_spreadsheet(tmp_path_factory, texts, separator, encoding):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["text", "label"], *([t, 1] for t in texts)])
    path = saved(tmp_path_factory.getbasetemp(), file.getvalue().encode(encoding))
    assert [row.cells["text"] for row in open_table(path).rows()] == [t.strip() for t in texts]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_an_accent_deep_in_a_long_file(tmp_path, encoding):
    path = saved(tmp_path, ("plain words\n" * 200_000 + "café\n").encode(encoding))
    assert text_files.read_text(path).endswith("words\ncafé\n")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: as_csv(f.drop(columns="label")), "mine.csv has no column label"),
        (lambda f: as_csv(f, header=False), "mine.csv has no header row"),
        (lambda f: as_csv(f.assign(Label=1)), "two columns are named 'label'"),
        (lambda f: as_csv(f) + "a,a,30,1,good,day\n", "mine.csv, line 43: 6 cells"),
        (lambda f: as_csv(f) + f"{'a ' * 5001}a,a,30,1,good\n", "line 43: .*10,000 characters"),
        (lambda f: as_csv(f.assign(label=[*f.index[1:] / 2, "ok"])), "line 42: .*scores, but one"),
        (lambda f: as_csv(f.assign(label=[*f.index[1:] / 2, "1,250"])), "line 42: .*decimal mark"),
        (lambda f: as_csv(f.assign(split=["train"] * 39 + ["later"])), "line 42: the split must"),
        (lambda f: as_csv(f.assign(label="fine")), "under two distinct labels"),
        (lambda f: as_csv(f[:2]), "too few"),
        (lambda f: as_csv(f[:0]), "mine.csv has no"),
        (lambda f: as_csv(f[7:].assign(note="очень плохо")).encode("cp1251"), "Save it as UTF-8"),
        (lambda f: as_csv(f).encode() + b"caf\xe9,caf,30,1,good\n", "Save it as UTF-8"),
    ],
    ids=range(13),
)
def test_a_fault_gets_its_file_row_and_cause(tmp_path, kind, change, message):
    with pytest.raises(DataError, match=message):
        load_dataset(saved(tmp_path, change(reviews())), kind)


@pytest.mark.parametrize("kind", ["trees", "aspects"])
@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("text", None, "text is empty"),
        ("label", "N/A", "the label is empty"),
        ("split", "", "split"),
    ],
)
def test_no_row_is_dropped(kind, column, value, message):
    frame = reviews().assign(split="train")
    frame.loc[11, column] = value
    with pytest.raises(DataError, match=f"the DataFrame, row 12: {message}"):
        load_dataset(frame, kind)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", json.dumps([{"text": "a"}]), "line 1: JSON Lines has one"),
        ("a.xls", "x", "Save it as xlsx or CSV"),
        ("a.xlsm", "text,label", "not an xlsx file"),
        ("a.csv", "x" * 10**7, "line 1: over"),
    ],
    ids=range(4),
)
def test_other_files_are_refused(tmp_path, name, content, message):
    with pytest.raises(DataError, match=message):
        load_dataset(saved(tmp_path, content, name), "trees")


def test_a_workbook_with_two_tables_or_too_large_within_is_refused(tmp_path, monkeypatch):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as writer:
        for name in ("train", "test"):
            reviews().to_excel(writer, sheet_name=name)
    with pytest.raises(DataError, match="sheets 'train', 'test'"):
        load_dataset(path, "trees")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", " " * 10**6)
    monkeypatch.setattr("msa_lib.data.sheets.MAX_FILE_BYTES", 10**5)
    with pytest.raises(DataError, match="over the limit"):
        load_dataset(path, "trees")


@pytest.mark.parametrize("kind", KINDS)
def test_columns_gives_our_names_to_others(kind):
    theirs = reviews().rename(columns={"text": "My review", "label": "Stars", "audio_1": "mfcc1"})
    found = load_dataset(theirs.assign(label=0), kind, "text=my Review, label:stars,audio=mfcc*")
    assert found.fingerprints() == load_dataset(reviews(), kind).fingerprints()
    with pytest.raises(DataError, match="`columns` names 'rating'"):
        load_dataset(reviews(), kind, {"label": "Rating"})


@pytest.mark.parametrize("given", ["Review=text", "text", "text=a,label=a", "text=a,text=b"])
def test_a_faulty_mapping_is_refused(given):
    with pytest.raises(SettingError, match="columns must be like"):
        parse_columns(given)


@pytest.mark.parametrize("kind", KINDS)
def test_splits_come_from_a_column_or_from_files(tmp_path, kind):
    frame = reviews().assign(split=["Train"] * 30 + ["dev"] * 6 + ["TEST"] * 4)
    splits = load_dataset(frame, kind)
    assert splits.counts() == {"train": 30, "validation": 6, "test": 4}
    saved(tmp_path, as_csv(frame[:30]), "my_train.csv")
    saved(tmp_path, frame[30:36].drop(columns="split"), "Dev.xlsx")
    saved(tmp_path, frame[36:].to_json(orient="records", lines=True), "test.jsonl")
    assert load_dataset(tmp_path, kind).fingerprints() == splits.fingerprints()


@given(st.lists(st.integers(1, 60), min_size=2, max_size=5), st.randoms())
def test_a_cut_keeps_each_labels_share_and_leaves_each_in_training(sizes, random):
    labels = [f"class {k}" for k, size in enumerate([20, *sizes]) for _ in range(size)]
    frame = pd.DataFrame({"text": [f"a {k}" for k in range(len(labels))], "label": labels})
    splits = load_dataset(frame.assign(aspect="a"), "aspects")
    assert set(splits.train.label_names) == set(labels)
    for split in (splits.validation, splits.test):
        counts = Counter(split.label_names)
        assert all(abs(counts[k] - n / 10) <= 1.5 for k, n in Counter(labels).items())
    shuffled = frame.sample(frac=1, random_state=random.randrange(99)).assign(aspect="a")
    assert set(load_dataset(shuffled, "aspects").test.texts) == set(splits.test.texts)


@pytest.mark.parametrize("kind", ["trees", "aspects", "utterances"])
def test_copies_of_a_text_stay_in_one_split(kind):
    frame = pd.concat([reviews(), reviews().assign(text=lambda f: f.text.str.upper())])
    parts = [{t.lower() for t in s.texts} for s in load_dataset(frame, kind).by_name().values()]
    assert sum(map(len, parts)) == len(set.union(*parts)) == 40


def test_thirty_rows_with_a_class_of_one_are_cut_and_remarked_on():
    frame = reviews(30)
    frame.loc[20, "label"] = "rare"
    splits = load_dataset(frame, "trees")
    assert splits.counts() == {"train": 24, "validation": 3, "test": 3}
    assert "only one example of each of these labels: ['rare']" in " ".join(splits.notes)
    assert "only 3 examples" in splits.notes[-1]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "1.0", "+1", "-2", "good"], ["1", "1", "1", "-2", "good"]),
        (["1", "2,5", "1e-5"], ["1.0", "2.5", "0.00001"]),
        (list(map(str, range(101))), [f"{k}.0" for k in range(101)]),
    ],
    ids=range(3),
)
def test_a_label_has_one_spelling(cells, expected):
    assert list(canonical(dict.fromkeys(cells, "")).values()) == expected


@pytest.mark.parametrize(("start", "end"), [(15, 18), (16, 18), (15, None)])
def test_offsets_choose_between_two_places_counted_from_0_or_1(start, end):
    frame = reviews().assign(start=None, end=None, split=["test", "dev", *["train"] * 38])
    frame.loc[0, ["text", "aspect", "start", "end"]] = ["Good tea,  bad tea", "tea", start, end]
    assert load_dataset(frame, "aspects").test.rows[0][:3] == ("Good tea, bad tea", 14, 17)
    frame.loc[0, ["start", "end"]] = [11, None]
    with pytest.raises(DataError, match="row 1: 'tea' is not at characters 11"):
        load_dataset(frame, "aspects")


def test_a_tables_kind_is_told_from_its_columns():
    dropped = ["audio_1", "dialogue_id", "aspect"]
    found = [type(load_dataset(reviews().drop(columns=dropped[:k])).train) for k in range(4)]
    assert [kind.__name__ for kind in found] == ["Utterances", "Dialogues", "Aspects", "Forest"]
