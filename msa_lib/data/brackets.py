"""From bracketed text to a forest, for many trees at once, in numpy.

Labelled trees are in Penn Treebank style, `(1 (2 not) (3 good))`. Trees to predict may also be
written with square brackets and no labels, `[it [is [not good]]]`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msa_lib.data.forest import SENTIMENTS, UNLABELLED, Forest
from msa_lib.data.indexing import ranges

MAX_WORDS = 5_000
SPACE, OPEN, CLOSE, WORD, LABEL = range(5)

# For each byte of a labelled tree, then of a plain one. Some words hold a no-break space.
_KINDS = np.full((2, 256), WORD, np.uint8)
_KINDS[:, list(b" \t\n\r\f\v")] = SPACE
_KINDS[[0, 0, 1, 1], list(b"()[]")] = [OPEN, CLOSE] * 2
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


class Malformed(Exception):
    """Its arguments are the tree's index, and what is wrong."""


class _Tokens(NamedTuple):
    text: np.ndarray  # (bytes,)
    kinds: np.ndarray  # (tokens,) like the rest
    starts: np.ndarray
    ends: np.ndarray
    trees: np.ndarray
    is_labelled: np.ndarray

    def refuse(self, places: np.ndarray, fault: str) -> None:
        """If there are any such tokens. `fault` may show the first, as {!r}."""
        for place in places[:1]:
            token = self.text[self.starts[place] : self.ends[place]].tobytes().decode()
            raise Malformed(int(self.trees[place]), fault.format(token[:30]))

    def words(self, places: np.ndarray) -> list[str]:
        sizes = self.ends[places] - self.starts[places] + 1
        lines = self.text[ranges(self.starts[places], sizes)]
        lines[np.cumsum(sizes) - 1] = ord("\n")
        words = lines.tobytes().decode().replace("\\/", "/").replace("\\*", "*").split("\n")[:-1]
        return list(map(_ESCAPES.get, words, words))


def _tokens(trees: Sequence[str]) -> _Tokens:
    lines = [f"{tree}\n".encode(errors="replace") for tree in trees]
    text, sizes = np.frombuffer(b"".join(lines), np.uint8), np.array(list(map(len, lines)))
    is_plain = np.array([line.startswith(b"[") for line in lines])
    kinds = np.where(np.repeat(is_plain, sizes), _KINDS[1].take(text), _KINDS[0].take(text))
    joins = (kinds[1:] == WORD) & (kinds[:-1] == WORD)
    starts = np.flatnonzero((kinds != SPACE) & ~np.append(False, joins))
    ends = np.flatnonzero((kinds != SPACE) & ~np.append(joins, False)) + 1
    counts = np.diff(np.searchsorted(starts, np.cumsum(sizes)), prepend=0)
    kinds, is_labelled = kinds[starts], np.repeat(~is_plain, counts)
    kinds[(kinds == WORD) & (np.roll(kinds, 1) == OPEN) & is_labelled] = LABEL
    return _Tokens(text, kinds, starts, ends, np.repeat(np.arange(len(trees)), counts), is_labelled)


def _depths(tokens: _Tokens) -> np.ndarray:
    """(tokens,) the brackets that are open after each. Every tree must close once, at its end."""
    depths = np.cumsum((tokens.kinds == OPEN).view(np.int8) - (tokens.kinds == CLOSE))
    is_last = np.append(np.diff(tokens.trees) > 0, True)
    for place in np.flatnonzero((depths == 0) != is_last)[:1]:
        if is_last[place]:
            fault = "a bracket is never closed"
        elif tokens.kinds[place + 1] == CLOSE:
            fault = "a closing bracket has no opening one"
        else:
            fault = "more follows the end of the tree; give each tree its own line"
        tokens.refuse(np.array([place]), fault)
    too_deep = np.flatnonzero(depths > MAX_WORDS)
    tokens.refuse(too_deep, f"the tree is nested over {MAX_WORDS:,} deep, the limit")
    return depths.astype(np.int16)


def _labels(tokens: _Tokens) -> np.ndarray:
    """(tokens,) the label of each opening bracket."""
    kinds, places = tokens.kinds, np.flatnonzero(tokens.kinds == LABEL)
    is_alone = (np.roll(kinds, 1) == LABEL) & (np.roll(kinds, -1) == CLOSE)
    digits = tokens.text[tokens.starts[places]].astype(int) - ord("0")
    is_known = (
        (tokens.ends - tokens.starts == 1)[places] & (digits >= 0) & (digits < len(SENTIMENTS))
    )
    tokens.refuse(places[~is_known], "the label {!r} is not 0, 1, 2, 3 or 4")
    stray = np.flatnonzero((kinds == WORD) & tokens.is_labelled & ~is_alone)
    tokens.refuse(stray, "{!r} is not in a bracket of its own, like (2 film)")
    labels = np.full(len(kinds), UNLABELLED)
    labels[places - 1] = digits
    return labels


def read_forest(trees: Sequence[str]) -> Forest:
    """There is at least one, and each starts with its bracket."""
    tokens = _tokens(trees)
    depths, given = _depths(tokens), _labels(tokens)
    is_word, is_open, is_close = (tokens.kinds == kind for kind in (WORD, OPEN, CLOSE))
    opens, closes = _by_depth(is_open, depths), _by_depth(is_close, depths)  # so they pair up
    parts = _parts(depths, is_word | is_close, opens, closes)
    tokens.refuse(opens[parts == 0], "a bracket has no word in it, or no label before its word")
    tokens.refuse(opens[parts > 2], "a phrase has over two parts: trees must be binary")

    is_node = is_word.copy()  # a bracket round one part adds no phrase
    is_node[closes[parts == 2]] = True
    node_at, words_to = np.cumsum(is_node) - 1, np.cumsum(is_word)
    nodes, sizes = node_at[closes], words_to[closes] - words_to[opens]
    tokens.refuse(opens[sizes > MAX_WORDS], f"the tree has over {MAX_WORDS:,} words, the limit")
    labels, lengths = np.full(node_at[-1] + 1, UNLABELLED), np.ones(node_at[-1] + 1, np.int64)
    has_label = given[opens] != UNLABELLED
    labels[nodes[has_label]], lengths[nodes] = given[opens[has_label]], sizes
    tokens.refuse(opens[has_label & (labels[nodes] != given[opens])], "one phrase has two labels")
    lacking = tokens.is_labelled[opens] & (labels[nodes] == UNLABELLED)
    tokens.refuse(opens[lacking], "a phrase has no label")

    heights, levels = np.zeros_like(lengths), depths[opens[parts == 2]]
    for level in reversed(np.split(nodes[parts == 2], np.flatnonzero(np.diff(levels)) + 1)):
        heights[level] = 1 + np.maximum(heights[level - 1], heights[level - 2 * lengths[level - 1]])
    words = np.array(tokens.words(np.flatnonzero(is_word)), dtype=object)
    return Forest(words, labels, lengths, heights, roots=node_at[depths == 0])


def _by_depth(is_chosen: np.ndarray, depths: np.ndarray) -> np.ndarray:
    places = np.flatnonzero(is_chosen)
    return places[np.argsort(depths[places], kind="stable")]


def _parts(
    depths: np.ndarray, is_end: np.ndarray, opens: np.ndarray, closes: np.ndarray
) -> np.ndarray:
    """(brackets,) the words and brackets that end directly within each."""
    ends = _by_depth(is_end, depths)
    keys = depths[ends].astype(np.int64) * len(depths) + ends
    level = depths[opens].astype(np.int64) * len(depths)
    return np.searchsorted(keys, level + closes) - np.searchsorted(keys, level + opens)
