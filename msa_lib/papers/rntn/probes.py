"""The paper's probes, derived from labelled trees: its own negation pairs are not public."""

import re

import numpy as np

from msa_lib.data.forest import NEUTRAL, Forest

_NEGATOR = re.compile(
    r"((is|are|was|were|'s|'re|'m|do|does|did|ca|can|could|wo|will|would) )?(not|n't|never|no)"
)


def but_cases(forest: Forest) -> np.ndarray:
    """(cases, 3) the nodes X, Y and the lowest over "but" and Y, where X and Y differ in label.

    Y is the largest phrase that starts after "but"; X, the largest that ends before it, a comma
    aside.
    """
    parents = np.flatnonzero(forest.lengths > 1)
    # Each gap between two words of a sentence is where exactly one node splits.
    splits_before = dict(zip(forest.starts[forest.children[parents, 1]], parents, strict=True))
    cases = []
    for at, word in enumerate(forest.words):
        if word.lower() != "but" or at not in splits_before or at + 1 not in splits_before:
            continue
        x = forest.children[splits_before[at], 0]
        if forest.phrase(x) == "," and at - 1 in splits_before:
            x = forest.children[splits_before[at - 1], 0]
        whole = splits_before[at + 1]
        y = forest.children[whole, 1]
        if forest.labels[x] != forest.labels[y]:
            cases.append((x, y, whole))
    return np.array(cases, dtype=int).reshape(-1, 3)


def negation_pairs(forest: Forest) -> tuple[np.ndarray, np.ndarray]:
    """Two (pairs, 2) arrays of a phrase and its parent, which puts a negator before it.

    Negated positives: the raters turned from positive to negative. Negated negatives: they found
    the parent less negative than the phrase.
    """
    left, right = forest.children.T
    candidates = np.flatnonzero((forest.lengths > 1) & (forest.lengths[left] <= 2))
    negated = [node for node in candidates if _NEGATOR.fullmatch(forest.phrase(left[node]).lower())]
    pairs = np.stack([right[negated], np.array(negated, dtype=int)], axis=1)
    before, after = forest.labels[pairs].T
    positives = pairs[(before > NEUTRAL) & (after < NEUTRAL)]
    return positives, pairs[(before < NEUTRAL) & (after > before)]
