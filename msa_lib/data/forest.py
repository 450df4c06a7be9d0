"""Binary trees over sentences, stored column by column."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from msa_lib.data.indexing import ranges
from msa_lib.data.labels import scores_of

SENTIMENTS = ("very negative", "negative", "neutral", "positive", "very positive")
NEUTRAL = 2
UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Forest:
    """Any number of trees, one after another, each with children before their parent.

    In that order a node over n words is the last of the 2n - 1 nodes of its subtree, so `lengths`
    alone fixes the shape of every tree.
    """

    words: np.ndarray  # (words,) str objects, left to right
    labels: np.ndarray  # (nodes,) an index into `classes`, or UNLABELLED
    lengths: np.ndarray  # (nodes,) words under each node
    heights: np.ndarray  # (nodes,) 0 for a word, else one more than the taller child
    roots: np.ndarray  # (trees,) the last node of each tree
    classes: tuple[str, ...] = SENTIMENTS  # a table's are its own, and label only the roots

    @classmethod
    def joined(cls, forests: Sequence[Forest]) -> Forest:
        def column(name: str, kind: type = np.int64) -> np.ndarray:
            return np.concatenate([np.empty(0, kind), *(getattr(f, name) for f in forests)])

        sizes = [2 * forest.lengths[forest.roots] - 1 for forest in forests]
        roots = np.cumsum(np.concatenate([np.empty(0, np.int64), *sizes])) - 1
        return cls(
            column("words", object), column("labels"), column("lengths"), column("heights"), roots
        )

    def __len__(self) -> int:
        return len(self.roots)

    @cached_property
    def tree_of(self) -> np.ndarray:
        """(nodes,) the tree that each node is in."""
        return np.repeat(np.arange(len(self)), 2 * self.lengths[self.roots] - 1)

    @cached_property
    def starts(self) -> np.ndarray:
        """(nodes,) each node's first word, as an index into `words`."""
        return np.cumsum(self.lengths == 1) - self.lengths

    @cached_property
    def children(self) -> np.ndarray:
        """(nodes, 2) left and right child; -1 for a word."""
        right = np.arange(len(self.lengths)) - 1
        left = right - (2 * self.lengths[right] - 1)
        return np.where(self.lengths[:, None] > 1, np.stack([left, right], axis=1), -1)

    @cached_property
    def texts(self) -> list[str]:
        return [self.phrase(root) for root in self.roots]

    @property
    def groups(self) -> np.ndarray:
        """(trees,) what a split must keep together: the copies of a sentence."""
        return np.array([text.lower() for text in self.texts], dtype=object)

    @property
    def units(self) -> np.ndarray:
        return np.arange(len(self))

    @property
    def is_treebank(self) -> bool:
        return self.classes == SENTIMENTS

    @property
    def scores(self) -> np.ndarray:
        return scores_of(self.label_names)

    def with_labels(self, labels: np.ndarray, classes: Sequence[str]) -> Forest:
        """A label for each whole sentence, and none for its phrases."""
        of_nodes = np.full(len(self.labels), UNLABELLED)
        of_nodes[self.roots] = labels
        return replace(self, labels=of_nodes, classes=tuple(classes))

    @property
    def label_names(self) -> list[str]:
        """(trees,) the label of each whole sentence."""
        return [self.classes[label] for label in self.labels[self.roots]]

    def phrase(self, node: int) -> str:
        start = self.starts[node]
        return " ".join(self.words[start : start + self.lengths[node]])

    def subtree_nodes(self, nodes: np.ndarray) -> np.ndarray:
        """Every node under each of `nodes`, itself included."""
        sizes = 2 * self.lengths[nodes] - 1
        return ranges(nodes + 1 - sizes, sizes)

    def take(self, trees: Sequence[int] | np.ndarray) -> Forest:
        roots = self.roots[np.asarray(trees, dtype=int)]
        nodes = self.subtree_nodes(roots)
        return Forest(
            words=self.words[ranges(self.starts[roots], self.lengths[roots])],
            labels=self.labels[nodes],
            lengths=self.lengths[nodes],
            heights=self.heights[nodes],
            roots=np.cumsum(2 * self.lengths[roots] - 1) - 1,
            classes=self.classes,
        )

    def phrase_ids(self, known: dict[object, int]) -> np.ndarray:
        """(nodes,) one number for each distinct subtree, letter case aside.

        `known` is extended in place: pass the same one to number several forests alike.
        """
        ids: list[int] = []
        words = iter(self.words)
        for left, right in self.children.tolist():
            key = next(words).lower() if left < 0 else (ids[left], ids[right])
            ids.append(known.setdefault(key, len(known)))
        return np.array(ids)

    def fingerprint(self) -> str:
        digest = hashlib.sha256("\n".join(self.words).encode())
        digest.update(b"" if self.is_treebank else repr(self.classes).encode())
        for column in (self.labels, self.lengths, self.roots):
            digest.update(column.astype("<i8").tobytes())
        return digest.hexdigest()
