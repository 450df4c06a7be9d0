"""What the paper reports, and the comparisons that stand for each of its claims."""

from collections.abc import Iterable

from msa_lib.evaluation.verdicts import Claim, Comparison
from msa_lib.papers.bclstm.variants import ALL, FUSED, INPUTS, KINDS, named

# Table 3, MOSI: accuracy for each of KINDS, then for bc-LSTM with non-hierarchical fusion.
_TABLE_3 = {
    "t": (75.5, 77.4, 77.6, 78.1),
    "v": (53.1, 55.2, 55.6, 55.8),
    "a": (58.5, 59.6, 59.9, 60.3),
    "tv": (76.7, 78.9, 79.9, 80.2, 78.5),
    "ta": (75.8, 78.3, 78.8, 79.3, 78.2),
    "av": (58.6, 61.5, 61.8, 62.1, 60.3),
    "tav": (77.9, 78.1, 78.6, 80.3, 78.1),
}
COLUMNS = (*KINDS, "bc-lstm-flat")
PUBLISHED = {
    named(column, inputs): score
    for inputs, row in _TABLE_3.items()
    for column, score in zip(COLUMNS, row, strict=False)
}
EARLIER_BEST = 73.55  # on MOSI, in Table 4

_MARGIN = 1.0  # points that count as no help


def _beats(a: str, b: str, inputs: Iterable[str] = INPUTS) -> tuple[Comparison, ...]:
    return tuple(Comparison(named(a, each), named(b, each), "accuracy") for each in inputs)


def _reads_better(*pairs: tuple[str, str]) -> tuple[Comparison, ...]:
    return tuple(Comparison(named("bc-lstm", a), named("bc-lstm", b), "accuracy") for a, b in pairs)


CLAIMS = (
    Claim(
        1,
        "Context helps: every LSTM beats uni-SVM.",
        tuple(each for kind in KINDS[1:] for each in _beats(kind, "uni-svm")),
    ),
    Claim(2, "bc-LSTM beats sc-LSTM.", _beats("bc-lstm", "sc-lstm")),
    Claim(
        3,
        "The dense layer helps, and a GRU does not.",
        (*_beats("sc-lstm", "h-lstm"), Comparison("bc-gru", "bc-lstm", "accuracy", None, _MARGIN)),
        scope=f"the GRU must add under {_MARGIN:g} point",
    ),
    Claim(
        4,
        "Hierarchical fusion beats flat fusion, which beats uni-SVM.",
        (*_beats("bc-lstm", "bc-lstm-flat", FUSED), *_beats("bc-lstm-flat", "uni-svm", FUSED)),
    ),
    Claim(
        5,
        "Two or three modalities beat one.",
        _reads_better(("tv", "t"), ("ta", "t"), ("tav", "t"), ("av", "a"), ("av", "v")),
    ),
    Claim(
        6,
        "Text is the best single modality, and audio beats video.",
        _reads_better(("t", "a"), ("t", "v"), ("a", "v")),
        scope="not the part that audio is best on MOUD",
    ),
    Claim(
        7,
        "The method improves on the earlier best by 5% or more.",
        (Comparison("bc-lstm", None, "accuracy", round(1.05 * EARLIER_BEST, 2)),),
        scope=f"read as relative to the published {EARLIER_BEST}",
    ),
    Claim(
        8,
        "Across languages, video transfers better than text or audio.",
        _reads_better(("v", "t"), ("v", "a")),
    ),
    Claim(9, "Spanish word vectors improve the text model on MOUD by 10%.", ()),
)

CONTROLS = (
    Claim(1, "A video's order matters.", _beats("bc-lstm", "bc-lstm-shuffled-within", [ALL])),
    Claim(
        2,
        "A video's overall tone matters.",
        _beats("bc-lstm-shuffled-within", "bc-lstm-shuffled-across", [ALL]),
    ),
    Claim(3, "bc-LSTM beats logistic regression.", _beats("bc-lstm", "logistic", [ALL])),
    Claim(4, "Context helps our own text CNN.", _beats("bc-lstm", "uni-svm", ["t-cnn"])),
)


def untestable(dataset: str, test_on: str | None) -> dict[int, str]:
    reasons = {
        9: "needs all of MOUD: compare `msa run bclstm -p dataset MOUD -p vectors SPANISH.vec` "
        "with a run on its English translation"
    }
    if not test_on:
        reasons[8] = (
            "needs features of MOSI's and MOUD's videos, from `msa extract`: "
            "`msa run bclstm -p dataset MOSI -p test_on MOUD -p budget full`"
        )
    if dataset != "mosi-poria" or test_on:
        reasons[7] = "the earlier best is a score on `mosi-poria`"
    return reasons
