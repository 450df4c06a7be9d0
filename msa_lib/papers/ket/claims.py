"""What the paper reports, and the comparisons that stand for each of its claims."""

from functools import partial

from msa_lib.evaluation.verdicts import Claim, Comparison, beats
from msa_lib.papers.ket.variants import RIVALS

# KET's F1 by each set's own metric. No other figure could be confirmed.
PUBLISHED_F1 = {"meld": 58.18, "emorynlp": 34.39, "dailydialog": 53.37}

_MARGIN = 1.0  # points of F1 that count as little
_KNOWLEDGE = "with substitutes for the full ConceptNet and NRC-VAD, unless those are given"


_beats = partial(beats, on="own_f1")


CONTROLS = (
    Claim(
        1, "The softmax over neighbours beats the authors'.", _beats("ket", "ket-whole-vocabulary")
    ),
    Claim(2, "KET beats logistic regression.", _beats("ket", "words-lr")),
)

CLAIMS = (
    Claim(1, "KET has the best F1.", _beats("ket", *RIVALS), scope=_KNOWLEDGE),
    Claim(2, "Context helps.", _beats("ket", "ket-no-context")),
    Claim(
        3,
        "Commonsense knowledge helps.",
        _beats("ket", "ket-no-knowledge", "ket-shuffled"),
        scope=_KNOWLEDGE,
    ),
    Claim(
        4,
        "A mix of relatedness and affectiveness beats either alone.",
        _beats("ket-lambda-0.5", "ket-lambda-0", "ket-lambda-1"),
        scope=_KNOWLEDGE,
    ),
    Claim(
        5,
        "Hierarchical self-attention beats flat self-attention.",
        _beats("ket", "ket-single-self-attn"),
    ),
    Claim(
        6,
        "Affective graph attention beats standard graph attention.",
        _beats("ket", "ket-std-attn"),
        scope=_KNOWLEDGE,
    ),
    Claim(
        7,
        "More context helps, and the nearest turn gives most of the gain.",
        (
            *_beats("ket-context-1", "ket-no-context"),
            Comparison("ket", "ket-context-1", "own_f1", 0.0, _MARGIN),
        ),
        scope=f"the five further turns must add, but under {_MARGIN:g} point",
    ),
    Claim(
        8,
        "F1 rises with the share of ConceptNet that is kept.",
        (*_beats("ket-half-graph", "ket-no-knowledge"), *_beats("ket", "ket-half-graph")),
        scope=_KNOWLEDGE,
    ),
)
