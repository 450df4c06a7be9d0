"""From plain sentences to binary trees, and where the parser's files come from."""

import hashlib
import shutil
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msa_lib.data import english_files
from msa_lib.data.english import Dependencies
from msa_lib.data.english_files import FILES, MODEL, NAME
from msa_lib.data.sentences import binary_shape, gap_keys, treebank_words
from msa_lib.data.treebank import parse_trees
from msa_lib.errors import DataError


def shape_of(tree):
    forest = parse_trees([tree])
    return list(zip(forest.lengths.tolist(), forest.heights.tolist(), strict=True))


def test_words_are_split_as_the_treebank_splits_them():
    text = 'Mr. Lee\u2019s well-made "epic" can\u2019t last 2.5 hours... (or can it?)'
    expected = "Mr. Lee 's well-made `` epic '' ca n't last 2.5 hours ... ( or can it ? )"
    assert treebank_words(text) == expected.split() == treebank_words(expected)


@pytest.mark.parametrize(
    ("heads", "relations", "expected"),
    [
        ([-1], "ROOT", "[good]"),
        ([1, 2, -1, 2, 2, 2], "det nsubj ROOT neg acomp punct", "[[the plot] [[[is not] good] .]]"),
        ([3, 3, 3, -1], "nsubj aux neg ROOT", "[it [[does n't] work]]"),
        (
            [1, -1, 1, 1, 5, 1, 1],
            "nsubj ROOT punct cc nsubj conj punct",
            "[[[[[it drags] ,] but] [music soars]] .]",
        ),
        ([-1, 0, -1, 2], "ROOT punct ROOT punct", "[[Good .] [Go .]]"),
    ],
)
def test_a_head_takes_its_dependents_in_the_treebanks_order(heads, relations, expected):
    assert binary_shape(gap_keys(Dependencies(heads, relations.split()))) == shape_of(expected)


@given(st.lists(st.integers(0, 99), min_size=1, max_size=12), st.randoms())
def test_any_dependencies_give_one_binary_tree_even_if_their_arcs_cross(picks, random):
    order, heads = random.sample(range(len(picks)), len(picks)), [-1] * len(picks)
    for k, word in enumerate(order):
        heads[word] = [-1, *order[:k]][picks[k] % (k + 1)]
    relations = random.choices(["nsubj", "conj", "cc", "punct", "aux", "neg"], k=len(heads))
    keys = gap_keys(Dependencies(heads, relations))

    def plain(first, last):
        if first == last:
            return "w"
        gap = min(range(first, last), key=keys.__getitem__)
        return f"[{plain(first, gap)} {plain(gap + 1, last)}]"

    assert binary_shape(keys) == shape_of(f"[{plain(0, len(heads) - 1)}]")


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A mirror with a small archive in the model's layout, and no model installed."""
    wheel = tmp_path / "mirror" / english_files.ARCHIVE.path
    wheel.parent.mkdir(parents=True)
    with zipfile.ZipFile(wheel, "w") as archive:
        for name in [*FILES, "../__init__.py"]:
            archive.writestr(f"{MODEL}/{NAME}/{name}", name)
    checksum = hashlib.sha256(wheel.read_bytes()).hexdigest()
    monkeypatch.setattr(english_files, "ARCHIVE", replace(english_files.ARCHIVE, checksum=checksum))
    monkeypatch.setattr(english_files, "find_spec", lambda name: None)
    monkeypatch.setattr(english_files, "_carried", [])
    monkeypatch.setenv("MSA_DATA_MIRROR", str(tmp_path / "mirror"))
    return wheel


def test_the_model_is_fetched_on_first_need_and_only_then(mirror, cache):
    assert english_files.at_hand() is None
    assert (english_files.folder() / "parser/model").read_text() == "parser/model"
    assert not list(cache.rglob("*.py"))
    mirror.unlink()
    assert english_files.folder().is_relative_to(cache)


def test_a_saved_models_copy_serves_offline_unless_it_was_changed(
    mirror, cache, tmp_path, monkeypatch
):
    monkeypatch.setattr(english_files, "CHECKSUM", english_files.checksum(english_files.folder()))
    english_files.carry_in(tmp_path / "model")
    shutil.rmtree(cache / "data")
    mirror.unlink()
    english_files.offer(tmp_path / "model")
    assert english_files.folder() == tmp_path / "model" / NAME
    (tmp_path / "model" / NAME / "config.cfg").write_text("something else")
    with pytest.raises(DataError, match=f"spacy download {MODEL}"):
        english_files.folder()
