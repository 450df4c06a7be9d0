"""The reader of bracketed trees.

Labelled trees are in Penn Treebank style, `(1 (2 not) (3 good))`. Trees to predict may also be
written with square brackets and no labels, `[it [is [not good]]]`.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from msa_lib.data.forest import NEUTRAL, SENTIMENTS, UNLABELLED, Forest
from msa_lib.data.splits import Splits, complete_splits
from msa_lib.data.text_files import read_text
from msa_lib.errors import DataError

MAX_WORDS = 5_000

# ASCII white space only: some of the treebank's words hold a no-break space.
_LABELLED_TOKEN = re.compile(
    r"\(\s*([^\s()]+)\s+([^\s()]+)\s*\)|\(\s*([^\s()]*)|(\)|[^\s()]+)", re.A
)
_PLAIN_TOKEN = re.compile(r"[\[\]]|[^\s\[\]]+", re.A)
_LABELS = {str(index): index for index in range(len(SENTIMENTS))}
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


class _Malformed(Exception):
    """What is wrong with a tree; the caller adds where."""


class _Builder:
    """Collects nodes as their brackets close. It keeps its own stack, so depth costs nothing."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.labels: list[int] = []
        self.lengths: list[int] = []
        self.heights: list[int] = []
        self.roots: list[int] = []
        self.unclosed: list[tuple[int, list[int]]] = []  # label, children so far

    def open(self, label: int) -> None:
        self.unclosed.append((label, []))
        if len(self.unclosed) > MAX_WORDS:
            raise _Malformed(f"the tree is nested over {MAX_WORDS:,} deep, the limit")

    def word(self, label: int, word: str) -> None:
        self.words.append(_ESCAPES.get(word) or word.replace("\\/", "/").replace("\\*", "*"))
        self._add(label, length=1, height=0)

    def close(self, needs_label: bool) -> None:
        if not self.unclosed:
            raise _Malformed("a closing bracket has no opening one")
        label, children = self.unclosed.pop()
        if len(children) == 1:  # a wrapper adds no phrase
            if label not in (UNLABELLED, self.labels[-1]):
                raise _Malformed(f"one phrase has two labels, {label} and {self.labels[-1]}")
            self._attach()
            return
        if not children:
            raise _Malformed("a bracket has no word in it, or no label before its word")
        if needs_label and label == UNLABELLED:
            raise _Malformed("a phrase has no label")
        left, right = children
        length = self.lengths[left] + self.lengths[right]
        if length > MAX_WORDS:
            raise _Malformed(f"the tree has over {MAX_WORDS:,} words, the limit")
        self._add(label, length, 1 + max(self.heights[left], self.heights[right]))

    def _add(self, label: int, length: int, height: int) -> None:
        self.labels.append(label)
        self.lengths.append(length)
        self.heights.append(height)
        self._attach()

    def _attach(self) -> None:
        siblings = self.unclosed[-1][1] if self.unclosed else self.roots
        siblings.append(len(self.labels) - 1)
        if self.unclosed and len(siblings) > 2:
            raise _Malformed("a phrase has over two parts: trees must be binary, brackets closed")

    def read_labelled(self, text: str) -> None:
        for word_label, word, label, other in _LABELLED_TOKEN.findall(text):
            if word:
                self.word(_label(word_label), word)
            elif other == ")":
                self.close(needs_label=True)
            elif other:
                raise _Malformed(f"{other[:30]!r} is not in a bracket of its own, like (2 film)")
            else:
                self.open(_label(label) if label else UNLABELLED)

    def read_plain(self, text: str) -> None:
        for token in _PLAIN_TOKEN.findall(text):
            if token == "[":
                self.open(UNLABELLED)
            elif token == "]":
                self.close(needs_label=False)
            else:
                self.word(UNLABELLED, token)

    def forest(self) -> Forest:
        columns = (self.labels, self.lengths, self.heights, self.roots)
        return Forest(
            np.array(self.words, dtype=object), *(np.array(c, dtype=np.int64) for c in columns)
        )


def _label(text: str) -> int:
    if text not in _LABELS:
        raise _Malformed(f"the label {text[:30]!r} is not 0, 1, 2, 3 or 4")
    return _LABELS[text]


def tree_texts(text: str) -> dict[int, str]:
    """The trees of a file by their first line. A tree may go on over indented lines."""
    trees: dict[int, list[str]] = {}
    lines: list[str] = []
    depth = 0
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        # A line at the margin starts a tree, so a missing bracket is not blamed on the next one.
        if depth <= 0 or line[0] not in " \t)":
            lines = trees[number] = []
            depth = 0
        lines.append(line.strip())
        depth += line.count("(") - line.count(")")
    return {number: " ".join(lines) for number, lines in trees.items()}


def parse_trees(
    trees: Iterable[str] | Mapping[int, str], source: str = "input", need_labels: bool = False
) -> Forest:
    """One tree from each string. A mapping gives their line numbers, for error messages."""
    builder = _Builder()
    numbered = trees.items() if isinstance(trees, Mapping) else enumerate(trees, start=1)
    for count, (line, text) in enumerate(numbered, start=1):
        try:
            text = unicodedata.normalize("NFC", str(text))
            opening = text.lstrip()[:1]
            if opening == "(":
                builder.read_labelled(text)
            elif opening == "[" and not need_labels:
                builder.read_plain(text)
            else:
                example = "(1 (2 not) (3 good))" if need_labels else "[it [is [not good]]]"
                raise _Malformed(f"expected a tree like {example}, found {text[:30]!r}")
            if builder.unclosed:
                raise _Malformed("a bracket is never closed")
            if len(builder.roots) != count:
                raise _Malformed("more follows the end of the tree; give each tree its own line")
        except _Malformed as error:
            raise DataError(f"{source}, line {line}: {error}.") from None
    return builder.forest()


def read_treebank(path: Path) -> Forest:
    forest = parse_trees(tree_texts(read_text(path)), str(path), need_labels=True)
    if not len(forest):
        raise DataError(f"{path} has no trees.")
    return forest


def read_tree_splits(files: Mapping[str, Path]) -> Splits[Forest]:
    path = files["train"]
    forests = {split: read_treebank(file) for split, file in files.items()}
    labels = forests["train"].labels
    if labels.min() >= NEUTRAL or labels.max() <= NEUTRAL:
        # 0/1 or 0/1/2 labels would pass for shades of negative.
        raise DataError(
            f"{path}: the training labels run from {labels.min()} to {labels.max()}. They must "
            "use 0 and 1 for negative, 2 for neutral, and 3 and 4 for positive."
        )
    return complete_splits(forests, str(path))
