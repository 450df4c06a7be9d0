"""What the paper reports, and the comparisons that stand for each of its claims."""

from collections.abc import Iterable

from msa_lib.evaluation.verdicts import Claim, Comparison
from msa_lib.papers.rntn.exam import LENGTH_BANDS, NGRAM_SIZES, Exam

TABLE_METRICS = Exam.columns
TABLE_1 = {
    "nb": (67.2, 41.0, 82.6, 81.8),
    "svm": (64.3, 40.7, 84.6, 79.4),
    "binb": (71.0, 41.9, 82.7, 83.1),
    "vecavg": (73.3, 32.7, 85.1, 80.1),
    "rnn": (79.0, 43.2, 86.1, 82.4),
    "mv-rnn": (78.7, 44.4, 86.8, 82.9),
    "rntn": (80.7, 45.7, 87.6, 85.4),
}

PROBE_METRICS = ("x_but_y", "negated_positive", "negated_negative")
PROBES = {  # on the paper's own cases, which are not ours
    "binb": (27.0, 19.0, 27.3),
    "rnn": (36.0, 33.3, 45.5),
    "mv-rnn": (37.0, 52.4, 54.6),
    "rntn": (41.0, 71.4, 81.8),
}

_OTHERS = [name for name in TABLE_1 if name != "rntn"]
_PROBED = [name for name in PROBES if name != "rntn"]
_RECURSIVE = ("rnn", "mv-rnn", "rntn")
_COMPETITIVE = 3.0  # points within which a bag of words counts as competitive
_REPRODUCED = 2.0  # points within which a published score counts as reached


def _rntn_beats(rivals: Iterable[str], metrics: Iterable[str]) -> tuple[Comparison, ...]:
    return tuple(Comparison("rntn", rival, metric) for metric in metrics for rival in rivals)


CLAIMS = (
    Claim(
        1,
        "RNTN is the best of the seven models in all four columns.",
        _rntn_beats(_OTHERS, TABLE_METRICS),
    ),
    Claim(
        2,
        "RNTN lifts binary sentence accuracy from about 80% to 85.4%.",
        (Comparison("rntn", None, "acc2_root", above=85.4 - _REPRODUCED),),
        scope=f"with a margin of {_REPRODUCED:g} points",
    ),
    Claim(
        3,
        "Phrase labels help simple models too: with them NB and BiNB pass 80% on binary sentences.",
        (
            *(Comparison(name, f"{name}-sentences", "acc2_root") for name in ("nb", "binb")),
            *(Comparison(name, None, "acc2_root", above=80) for name in ("nb", "binb")),
        ),
    ),
    Claim(
        4,
        "Recursive models do well on short phrases; bags of words compete only on long ones.",
        (
            *(Comparison(name, "svm", "acc5_short", above=_COMPETITIVE) for name in _RECURSIVE),
            *(
                Comparison(name, "svm", "acc5_length_21+", None, _COMPETITIVE)
                for name in _RECURSIVE
            ),
        ),
        scope=f"against SVM, the best bag on validation, with a {_COMPETITIVE:g}-point margin",
    ),
    Claim(
        5,
        "RNTN is the most accurate model at most phrase lengths.",
        _rntn_beats(_OTHERS, [f"acc5_length_{band}" for band in LENGTH_BANDS]),
        needs="most",
    ),
    Claim(
        6,
        'RNTN handles "X but Y" best.',
        _rntn_beats(_PROBED, ["x_but_y"]),
        scope="on cases derived from the test trees",
    ),
    Claim(
        7,
        "RNTN is best on both negation sets, and moves positive activation furthest the right way.",
        _rntn_beats(
            _PROBED, ["negated_positive", "negated_negative", "positive_drop", "positive_rise"]
        ),
        scope="on substitute pairs, derived from the test trees",
    ),
    Claim(
        8,
        "Accuracy falls for d outside 25-35, so RNTN's lead over RNN is not down to its size.",
        _rntn_beats(["rntn-d10", "rntn-d60", "rnn-d234"], ["acc5_all"]),
        scope="with the recipes tuned at d = 30",
    ),
    Claim(
        9,
        "Dropping the non-linearity costs the recursive models more than 5 points.",
        tuple(Comparison(name, f"{name}-linear", "acc5_root", above=5) for name in _RECURSIVE),
    ),
    Claim(
        10,
        "At most n, RNTN's ten most positive n-grams are more positive than RNN's and MV-RNN's.",
        _rntn_beats(["rnn", "mv-rnn"], [f"most_positive_{n}" for n in NGRAM_SIZES]),
        needs="most",
        scope="by the five classes, not the raters' raw scores",
    ),
    Claim(
        11,
        "Most short phrases are neutral, and strong sentiment builds with length.",
        (
            Comparison("short-phrases", None, "neutral", above=50),
            Comparison("long-phrases", "short-phrases", "strong"),
        ),
        scope="short is up to 5 words, long is over 20",
    ),
)
