import gzip
import math
import tracemalloc

import numpy as np
import pytest

from msa_lib.data.knowledge import affectiveness, read_assertions, read_norms
from msa_lib.data.vocabulary import Vocabulary
from msa_lib.errors import DataError
from msa_lib.models.ket.graph import build_graph

WORDS = ["cake", "gift", "party", "the"]


def assertion(a, b, weight):
    return f'/a/x\t/r/IsA\t/c/{a}\t/c/{b}\t{{"dataset": "/d/x", "weight": {weight}}}\n'


def test_assertions_give_the_strongest_confident_link_between_known_words(tmp_path):
    rows = [
        ("en/party/n", "en/cake", 2),
        ("en/cake", "en/party/n/wn/event", 3.5),
        ("en/cake", "en/gift", 0.9),
        ("fr/cake", "en/gift", 2),
        ("en/cake", "en/cake", 2),
        ("en/the", "en/cake", 2),
        ("en/gift_box", "en/cake", 2),
    ]
    text = "".join(assertion(*row) for row in rows)
    (tmp_path / "a.csv").write_text(text + "\n")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.encode()))
    for name in ("a.csv", "a.csv.gz"):
        assert read_assertions(tmp_path / name, WORDS) == {("cake", "party"): 3.5}


def test_assertions_are_streamed(tmp_path):
    (tmp_path / "a.csv").write_text(assertion("en/cake", "en/gift", 1) * 100_000)
    tracemalloc.start()
    read_assertions(tmp_path / "a.csv", WORDS)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (tmp_path / "a.csv").stat().st_size / 40  # the read buffer alone is 131 kB


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cake,gift,1\n", "line 1: not a ConceptNet"),
        (assertion("en/cake", "en/gift", '"x"'), "line 1: not a ConceptNet"),
        (assertion("en/a", "en/b", 1), "no English assertion"),
    ],
)
def test_a_wrong_assertions_file_is_an_error(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(DataError, match=message):
        read_assertions(tmp_path / "a.csv", WORDS)


@pytest.mark.parametrize(
    "text",
    [
        "Word\tValence\tArousal\tDominance\nnull\t0.25\t1\t0\njoy\t1\t0.5\t0\n",
        "null\t0.25\t1\t0\njoy\t1\t0.5\t0\n",
        "term\tvalence\tarousal\tdominance\nnull\t-0.5\t1\t0\njoy\t1\t0\t0\n",
        "My norms\nWORD;AROUSAL;VALENCE\n\nnull;1;0,25\nJoy;0,5;1\n",
        ",Word,V.Mean.Sum,A.Mean.Sum\n1,null,3,9\n2,joy,9,5\n3,JOY,2,2\n",
    ],
)
def test_each_lexicon_comes_to_one_scale(tmp_path, text):
    (tmp_path / "vad.txt").write_text(text)
    assert read_norms(tmp_path / "vad.txt") == {"null": (0.25, 1), "joy": (1, 0.5)}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "joy\t50\t1\t1\n",
        "joy\thigh\t1\t1\n",
        "joy\tnan\t1\t1\n",
        "\t1\t1\t1\n",
        "word,valence\na,1\n",
    ],
)
def test_a_wrong_lexicon_is_an_error(tmp_path, text):
    (tmp_path / "vad.txt").write_text(text)
    with pytest.raises(DataError, match=r"vad\.txt"):
        read_norms(tmp_path / "vad.txt")


def test_affectiveness_by_hand():
    norms = {"calm": (0.5, 0.0), "walk": (0.8, 0.8), "joy": (1.0, 1.0)}
    found = affectiveness(["calm", "walked", "joy", "zebra"], norms)
    np.testing.assert_allclose(found, [0, 0.5 / math.sqrt(0.5), 1, np.nan])


def test_the_graph_by_hand():
    links = {("a", "b"): 1.0, ("a", "c"): 2.0, ("a", "e"): 5.0}
    graph = build_graph(links, np.array([0, 1, np.nan, 0, 0]), Vocabulary("abcde"))
    assert graph.offsets.tolist() == [0, 0, 3, 4, 5, 5, 6]
    assert graph.concepts.tolist() == [2, 3, 5, 1, 1, 1]
    assert graph.confidence.tolist() == [0, 0.25, 1, 1, 1, 1]
    assert graph.affect.tolist() == [0.5, 0, 1, 0.5, 0, 0]


def test_the_controls_change_only_what_they_say():
    letters = "abcdefghi"
    links = {(a, b): 1.0 + ord(b) for a in letters for b in letters if a < b}
    whole, half, shuffled = (
        build_graph(links, np.zeros(9), Vocabulary(letters), **options)
        for options in ({}, {"share": 0.5}, {"shuffled": True})
    )
    assert len(half.concepts) == len(whole.concepts) // 2
    np.testing.assert_equal(
        (shuffled.offsets, shuffled.confidence), (whole.offsets, whole.confidence)
    )
    assert sorted(shuffled.concepts) == sorted(whole.concepts)
    assert (shuffled.concepts != whole.concepts).mean() > 0.7
