import os
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msa_lib.data import text_files
from msa_lib.data.brackets import MAX_WORDS
from msa_lib.data.datasets import SAMPLES, load_dataset
from msa_lib.data.splits import seen_in
from msa_lib.data.treebank import parse_trees, read_treebank
from msa_lib.errors import DataError
from tests.helpers import bracketed, trees

GOOD = "(3 (2 a) (3 (3 fine) (2 film)))"


def rebuild(forest, node):
    if forest.lengths[node] == 1:
        return (forest.labels[node], forest.phrase(node))
    return (forest.labels[node], *(rebuild(forest, child) for child in forest.children[node]))


@given(st.lists(trees, min_size=1, max_size=5), st.data())
def test_parsing_and_taking_give_the_trees_back(written, data):
    forest = parse_trees(map(bracketed, written))
    chosen = data.draw(st.lists(st.integers(0, len(written) - 1)))
    taken = forest.take(chosen)
    assert [rebuild(forest, root) for root in forest.roots] == written
    assert [rebuild(taken, root) for root in taken.roots] == [written[i] for i in chosen]


@given(st.text("()[] 23a\n", max_size=25))
def test_any_text_gives_one_whole_tree_or_a_data_error(text):
    try:
        forest = parse_trees([text])
    except DataError:
        return
    assert len(forest) == 1
    assert len(forest.labels) == 2 * len(forest.words) - 1


def test_escapes_are_undone_and_a_no_break_space_stays_in_its_word():
    forest = parse_trees(["(2 (2 -LRB-) (2 (2 3\xa01\\/4) (2 \\*\\*)))"])
    assert list(forest.words) == ["(", "3\xa01/4", "**"]


def test_square_brackets_give_the_same_shape_without_labels():
    plain, labelled = parse_trees(["[a [fine film]]"]), parse_trees([GOOD])
    assert plain.texts == labelled.texts == ["a fine film"]
    assert plain.children.tolist() == labelled.children.tolist()


@pytest.mark.parametrize(
    "saved",
    [
        f"\ufeff{GOOD}\r\n{GOOD}\r\n",
        f"{GOOD}\r{GOOD}",
        f"\n\n  {GOOD} \t\n \n  {GOOD}",
        f"( {GOOD} )\n(3 {GOOD})",
        f"(3\n  (2 a)\n  (3 (3\tfine)\n     (2 film))\n)\n{GOOD.replace(') (', ')(')}",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, saved):
    (tmp_path / "trees.txt").write_bytes(saved.encode())
    assert (
        read_treebank(tmp_path / "trees.txt").fingerprint() == parse_trees([GOOD] * 2).fingerprint()
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("(3 (2 a) (3 film)", "never closed"),
        ("(3 (2 a) (3 film)))", "no opening"),
        ("(3 (2 a) (3 fine) (2 film))", "must be binary"),
        ("(7 (2 a) (3 film))", "label '7'"),
        ("(NP (2 a) (3 film))", "label 'NP'"),
        ("((2 a) (3 film))", "no label"),
        ("(3 (2 a) (film))", "label 'film'"),
        ("(3 (2 a) (2))", "no word"),
        ("(3 (2 a) film)", "'film' is not in a bracket"),
        ("(3 (2 film))", "two labels"),
        ("(2 a) (3 film)", "its own line"),
        ("[a film]", "expected a tree"),
        ("My reviews", "expected a tree"),
    ],
)
def test_a_malformed_tree_is_named_by_file_and_line(tmp_path, line, cause):
    path = tmp_path / "train.txt"
    path.write_text(f"{GOOD}\n\n{line}\n{GOOD}\n")
    with pytest.raises(DataError, match=f"train.txt, line 3: .*{cause}"):
        read_treebank(path)


def test_a_windows_encoding_is_read_and_a_huge_file_refused(tmp_path):
    path = tmp_path / "train.txt"
    path.write_bytes(f"{GOOD}\n(2 café)".encode("cp1252"))
    assert read_treebank(path).texts[1] == "café"
    os.truncate(path, text_files.MAX_FILE_BYTES + 1)
    with pytest.raises(DataError, match="over the limit"):
        read_treebank(path)


def test_depth_is_limited_by_the_stated_size_and_not_by_the_stack():
    def chain(words):
        return "(2 (2 w) " * (words - 1) + "(3 end)" + ")" * (words - 1)

    assert parse_trees([chain(MAX_WORDS)]).heights.max() == MAX_WORDS - 1
    with pytest.raises(DataError, match="the limit"):
        parse_trees([chain(MAX_WORDS + 1)])


def test_split_files_are_found_under_the_names_people_use(tmp_path, sample):
    for old, new in {"train": "my_Train.ptb", "dev": "VALID", "test": "test.trees"}.items():
        shutil.copy(SAMPLES / "trees" / f"{old}.txt", tmp_path / new)
    (tmp_path / "README.md").write_text("Notes")
    assert load_dataset(tmp_path).fingerprints() == sample.fingerprints()
    shutil.copy(tmp_path / "VALID", tmp_path / "dev.txt")
    with pytest.raises(DataError, match="both look like the validation"):
        load_dataset(tmp_path)


def test_missing_splits_are_cut_so_that_copies_of_a_sentence_stay_together(tmp_path):
    (tmp_path / "all.txt").write_text((SAMPLES / "trees" / "train.txt").read_text() * 2)
    splits = load_dataset(tmp_path / "all.txt")
    assert splits.counts() == {"train": 320, "validation": 40, "test": 40}
    assert not seen_in(splits.test, splits.train).any()
    assert not seen_in(splits.validation, splits.train).any()
    assert not seen_in(splits.test, splits.validation).any()


def test_overlap_between_given_splits_is_counted(tmp_path):
    other = "(1 (2 a) (1 mess))"
    for name, lines in {
        "train": [GOOD, other],
        "dev": ["(2 so)"],
        "test": [GOOD.upper(), "(2 it)"],
    }.items():
        (tmp_path / f"{name}.txt").write_text("\n".join(lines))
    splits = load_dataset(tmp_path)
    assert splits.describe()["test"]["also in train"] == 1
    assert splits.describe()["test"]["also in validation"] == 0
    assert np.array_equal(seen_in(splits.test, splits.train), [True, False])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"test.txt": GOOD}, "no training file"),
        ({"train.txt": "\n"}, "no trees"),
        ({"train.txt": "(1 (0 a) (1 b))"}, "labels run from 0 to 1"),
        ({"train.txt": "(1 (0 a) (4 b))\n(3 c)"}, "too few"),
    ],
)
def test_unusable_folders_are_refused(tmp_path, files, cause):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(DataError, match=cause):
        load_dataset(tmp_path)


def test_a_treebanks_labels_are_listed_from_worst_to_best():
    listed = list(load_dataset("sample", "trees").describe()["train"])
    assert listed[1:] == ["very negative", "negative", "neutral", "positive", "very positive"]
