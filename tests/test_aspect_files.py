from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msa_lib.data.aspect_files import locate, read_aspects
from msa_lib.data.aspects import Aspect
from msa_lib.data.datasets import SAMPLES, load_dataset
from msa_lib.data.splits import seen_in
from msa_lib.data.words import word_spans, words_of
from msa_lib.errors import DataError

CLEAN = "The $T$ was hot , the tea cold\ntea\n1\nThe tea was hot , the $T$ cold\ntea\n-1\n"
TEXT = "The tea was hot , the tea cold"
ROWS = (Aspect(TEXT, 4, 7, 2), Aspect(TEXT, 22, 25, 0))


def read(tmp_path, text):
    (tmp_path / "train.txt").write_bytes(text.encode())
    return read_aspects(tmp_path / "train.txt")


def xml(text, *terms):
    tags = "".join(f"<aspectTerm {term}/>" for term in terms)
    body = f"<text>{escape(text)}</text><aspectTerms>{tags}</aspectTerms>"
    return f'<sentences><sentence id="s7">{body}</sentence></sentences>'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", " \r\n"),
        CLEAN.replace("\n1\n", "\nPositive\n\n").replace("-1\n", " NEGATIVE"),
        '\n<?xml version="1.0"?>'
        + xml(
            TEXT,
            'term="tea" polarity="Positive" from="4" to="7"',
            'term="tea" polarity="negative" from="22" to="25"',
        ),
    ],
)
def test_one_term_twice_is_two_aspects_however_the_file_is_saved(tmp_path, saved):
    assert read(tmp_path, saved).rows == ROWS


@given(
    *[st.text("ab é<&\"'\N{NO-BREAK SPACE}.", max_size=8)] * 2,
    st.text('abé<&".', min_size=1, max_size=5),
)
def test_both_formats_give_the_marked_characters(tmp_path_factory, before, after, term):
    folder, before, after = tmp_path_factory.mktemp("file"), f"x{before}", f"{after}x"
    text, span = before + term + after, (len(before), len(before + term))
    attributes = f'term={quoteattr(term)} polarity="neutral" from="{span[0]}" to="{span[1]}"'
    for saved in (f"{before}$T$" + f"{after}\n{term}\n0", xml(text, attributes)):
        (row,) = read(folder, saved).rows
        assert (row.text, row.term, row.label) == (" ".join(text.split()), term, 1)
        assert row.text[: row.start].split() == before.split()
        assert row.word_mask().any()


@given(st.text(max_size=30))
def test_words_cover_all_but_white_space(text):
    assert [text[a:b] for a, b in word_spans(text)] == words_of(text)
    assert "".join(words_of(text)) == "".join(text.split())


def test_an_unmarked_aspect_is_found_as_a_whole_word_in_any_case():
    assert locate("The teapot had no Tea", "tea", "here") == Aspect("The teapot had no Tea", 18, 21)


def test_odd_spaces_and_split_accents_give_the_clean_text():
    clean = Aspect("Le café est chaud", 3, 7)
    assert locate("Le\xa0 cafe\u0301 est\tchaud ", "café", "here") == clean
    assert locate("Le\xa0 $T$ est chaud", "cafe\u0301", "here") == clean


def test_with_several_marks_the_first_is_the_aspect():
    assert locate("$T$ , oh $T$", "Ann Lee", "here") == Aspect("Ann Lee , oh Ann Lee", 0, 7)


def test_conflict_aspects_are_left_out_and_counted(tmp_path):
    aspects = read(tmp_path, CLEAN + "So $T$\ntea\nconflict")
    assert (aspects.rows, aspects.left_out) == (ROWS, 1)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CLEAN + "Nice cake\ntea\n1", "line 7: the aspect 'tea' is not in its sentence"),
        (CLEAN + "tea or tea\ntea\n1", "line 7: 'tea' occurs 2 times"),
        (CLEAN + "Nice $T$\ntea\n2", "line 9: the label '2'"),
        (CLEAN + "Nice $T$\ntea", "line 7: a case is"),
        ("My reviews\n" + CLEAN, "line 3: the label 'tea'"),
        ("x " * 5000 + "$T$\ntea\n1", "line 1: the limits"),
        (
            xml("Nice tea", 'term="tea" polarity="positive" from="4" to="7"'),
            r"id s7\): 'tea' is not at",
        ),
        (xml("Nice tea", 'term="tea" polarity="positive" from="x" to="7"'), r"id s7\): `from`"),
        (xml("Nice tea", 'term="tea"'), r"id s7\): the label ''"),
        ("<sentences>\n<sentence></sentences>", "not well-formed XML.*line 2"),
        ("<sentences/>", "no aspects"),
    ],
)
def test_a_bad_row_is_named(tmp_path, saved, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, saved)


def test_labels_of_0_and_1_are_not_taken_for_neutral_and_positive(tmp_path):
    read(tmp_path, CLEAN.replace("-1", "0"))
    with pytest.raises(DataError, match="only neutral and positive"):
        load_dataset(tmp_path)


def test_a_cut_split_keeps_a_sentences_aspects_together():
    splits = load_dataset(SAMPLES / "aspects/train.txt")
    assert sum(splits.counts().values()) == len(read_aspects(SAMPLES / "aspects/train.txt"))
    assert not seen_in(splits.validation, splits.train).any()
    assert not seen_in(splits.test, splits.train).any()
