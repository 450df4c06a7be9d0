"""What the paper reports, and the comparisons that stand for each of its claims."""

from msa_lib.evaluation.verdicts import Claim, Comparison, beats
from msa_lib.papers.mctn.variants import BASELINES

# On word-aligned MOSI.
PUBLISHED_METRICS = ("acc2_nonneg", "f1_nonneg", "mae", "corr")
PUBLISHED = {
    "ef-lstm": (74.3, 74.3, 1.023, 0.622),
    "tfn": (74.6, 74.5, 1.040, 0.587),
    "lmf": (76.4, 75.7, 0.912, 0.668),
    "mfn": (77.4, 77.3, 0.965, 0.632),
    "mctn": (79.3, 79.1, 0.909, 0.676),
}

# How far behind still counts as matching: (above, below) for a's score less b's.
_MATCHING = {
    "own_accuracy": (-1.0, None),
    "own_f1": (-1.0, None),
    "mae": (None, 0.02),
    "corr": (-0.02, None),
}


def _forms(a: str, others: str) -> tuple[Comparison, ...]:
    pairs = [(f"mctn-{a}-{pair}", f"mctn-{b}-{pair}") for pair in ("tv", "ta") for b in others]
    return tuple(Comparison(*pair, "own_accuracy") for pair in pairs)


CLAIMS = (
    Claim(
        1,
        "On its source alone, MCTN matches or beats models that read every modality.",
        tuple(
            Comparison("mctn", b, m, *bounds) for m, bounds in _MATCHING.items() for b in BASELINES
        ),
        needs="most",
        scope="to match is to be within 1 point, or 0.02 in MAE and correlation",
    ),
    Claim(
        2,
        "Missing or noisy target modalities do not change its predictions.",
        (Comparison("mctn", None, "moved", None, 0.01),),
        scope="true by construction, with text as the source",
    ),
    Claim(3, "Three training modalities beat two.", beats("mctn", "mctn-a-tv", "mctn-a-ta")),
    Claim(
        4,
        "The cycle helps.",
        (*_forms("a", "bcd"), *beats("mctn", "mctn-f-tv-a", "mctn-g-tv-a", "mctn-h-t-av")),
    ),
    Claim(
        5,
        "One shared seq2seq beats two.",
        (*_forms("c", "d"), *beats("mctn-f-tv-a", "mctn-g-tv-a")),
    ),
    Claim(
        6,
        "Text is the best source, and video its best first target.",
        (
            *beats("mctn-a-ta", "mctn-a-at", "mctn-a-va"),
            *beats("mctn", "mctn-e-va-t", "mctn-e-ta-v"),
        ),
    ),
    Claim(7, "Two levels of translation beat one.", beats("mctn", "mctn-h-t-av", "mctn-h-ta-v")),
)

CONTROLS = (
    Claim(
        1,
        "Translating helps at all.",
        (
            *beats("mctn", "mctn-no-translation"),
            Comparison("mctn", "mctn-no-translation", "mae", None, 0.0),
        ),
    ),
    Claim(2, "MCTN beats a linear model on words.", beats("mctn", "words-linear")),
)
