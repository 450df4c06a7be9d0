"""The rows of the chapter's tables. `tuning/rntn.py` chose these values, on validation."""

from collections.abc import Mapping

from msa_lib.data.forest import Forest
from msa_lib.models.rntn.bags import BagOfWords, BagSettings
from msa_lib.models.rntn.recursive import MVRNN, RNN, RNTN, VecAvg
from msa_lib.papers.rntn.recipes import adagrad, tuned
from msa_lib.training.task import Variant

SEVEN = ("nb", "svm", "binb", "vecavg", "rnn", "mv-rnn", "rntn")
SWEEP = {d: "rntn" if d == 30 else f"rntn-d{d}" for d in (5, 10, 20, 30, 45, 60)}

VARIANTS = {
    "nb": Variant(
        BagOfWords, BagSettings("nb", length_power=0.0, strength=1.0, examples="phrases")
    ),
    "svm": Variant(
        BagOfWords,
        BagSettings("svm", examples="phrases", length_power=-0.5, strength=1.0, unit_length=True),
    ),
    "binb": Variant(
        BagOfWords,
        BagSettings("nb", bigrams=True, length_power=0.0, strength=1.0, examples="nodes"),
    ),
    "vecavg": tuned(
        VecAvg,
        word_rate=0.005,
        rate=0.003,
        word_decay=0.1,
        word_dropout=0.2,
        node_dropout=0.1,
        length_power=0.3,
    ),
    "rnn": tuned(
        RNN,
        word_rate=0.02,
        rate=0.003,
        word_decay=0.0,
        word_dropout=0.4,
        node_dropout=0.1,
        length_power=0.0,
    ),
    "mv-rnn": tuned(
        MVRNN,
        word_rate=0.01,
        rate=0.002,
        extra_rate=0.001,
        word_decay=0.0,
        word_dropout=0.3,
        node_dropout=0.1,
        length_power=0.0,
    ),
    "rntn": tuned(
        RNTN,
        word_rate=0.005,
        rate=0.002,
        extra_rate=0.0003,
        word_decay=0.0,
        word_dropout=0.2,
        node_dropout=0.1,
        length_power=0.0,
    ),
    "vecavg-adagrad": adagrad(VecAvg, rate=0.03, l2=0.0001),
    "rnn-adagrad": adagrad(RNN, rate=0.1, l2=0.01),
    "mv-rnn-adagrad": adagrad(MVRNN, rate=0.03, l2=0.01),
    "rntn-adagrad": adagrad(RNTN, rate=0.01, l2=0.0001),
    "rnn-linear": tuned(
        RNN,
        tanh=False,
        word_rate=0.02,
        rate=0.003,
        word_decay=0.1,
        word_dropout=0.3,
        node_dropout=0.2,
        length_power=-0.3,
    ),
    "mv-rnn-linear": tuned(
        MVRNN,
        tanh=False,
        word_rate=0.01,
        rate=0.002,
        extra_rate=0.001,
        word_decay=0.3,
        word_dropout=0.4,
        node_dropout=0.2,
        length_power=-0.3,
    ),
    # The runner-up of its search: the winner, with three times the tensor's rate, can overflow.
    "rntn-linear": tuned(
        RNTN,
        tanh=False,
        word_rate=0.01,
        rate=0.003,
        extra_rate=0.0001,
        word_decay=0.0,
        word_dropout=0.4,
        node_dropout=0.1,
        length_power=-0.3,
    ),
}
VARIANTS |= {name: VARIANTS["rntn"].with_settings(d=d) for d, name in SWEEP.items()}
# At d = 234, W has as many numbers as RNTN's W and V have at d = 30.
VARIANTS["rnn-d234"] = VARIANTS["rnn"].with_settings(d=234)
VARIANTS |= {
    f"{name}-sentences": VARIANTS[name].with_settings(examples="sentences")
    for name in ("nb", "binb")
}


def from_sentences(variant: Variant, *, length_power: float = 0.0) -> Variant:
    """For a table, whose phrases only borrow their labels. `tuning/sentences.py` chose this."""
    if variant.architecture is BagOfWords:
        return variant.with_settings(examples="sentences", length_power=0.0)
    return variant.with_settings(length_power=length_power)


def suited_to(train: Forest, variants: Mapping[str, Variant]) -> dict[str, Variant]:
    return {name: v if train.is_treebank else from_sentences(v) for name, v in variants.items()}
