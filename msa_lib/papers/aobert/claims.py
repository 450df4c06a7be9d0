"""What the paper reports, and the comparisons that stand for each of its claims."""

from collections.abc import Mapping

from msa_lib.evaluation.verdicts import Claim, Comparison, beats

# With BERT-large, word-aligned features, and the epoch chosen on the test split.
PUBLISHED = {
    "MOSI": {"acc2_nonneg": 85.2, "acc2_nonzero": 85.6, "acc7": 40.2, "mae": 0.856, "corr": 0.700},
    "MOSEI": {"acc2_nonneg": 84.9, "acc2_nonzero": 86.2, "acc7": 54.5, "mae": 0.515, "corr": 0.763},
    "UR-FUNNY": {"accuracy": 70.82},
}
# Releases of one benchmark differ by a few utterances.
_SIZES = {"MOSI": (1284, 686), "MOSEI": (16_270, 4655), "UR-FUNNY": (7612, 993)}


def _tops(**best_of_the_others: float) -> tuple[Comparison, ...]:
    return tuple(
        Comparison("aobert", None, metric, *((None, best) if metric == "mae" else (best, None)))
        for metric, best in best_of_the_others.items()
    )


_PUBLISHED = "against the best of the other rows in the paper's table"

CLAIMS = (
    Claim(
        1,
        "AOBERT is best on every MOSEI metric.",
        _tops(acc2_nonneg=83.6, acc2_nonzero=86.0, acc7=54.2, mae=0.526, corr=0.778),
        scope=_PUBLISHED,
    ),
    Claim(
        2,
        "It is best on MOSI, apart from MAE and correlation.",
        _tops(acc2_nonneg=84.1, acc2_nonzero=86.1, acc7=46.7),
        scope=_PUBLISHED,
    ),
    Claim(
        3,
        "It is best on UR-FUNNY.",
        _tops(accuracy=70.61),
        scope=f"{_PUBLISHED}; not its part on emotions",
    ),
    Claim(
        4,
        "A single stream beats a cross-modal transformer.",
        _tops(acc2_nonzero=83.0, mae=0.871),
        scope="against MulT's published MOSI scores, which are without BERT",
    ),
    Claim(
        5,
        "All three inputs are needed: V' most, and T least.",
        (
            *beats("aobert-short", "aobert-without-t", "aobert-without-a", "aobert-without-v"),
            *beats("aobert-without-t", "aobert-without-a"),
            *beats("aobert-without-a", "aobert-without-v"),
        ),
    ),
    Claim(6, "Masked language modelling helps.", beats("aobert-short", "aobert-no-mmlm")),
    Claim(
        7,
        "Alignment prediction helps, and is best with half of the pairs true.",
        beats("aobert-short", "aobert-no-ap", "aobert-true-0.3", "aobert-true-0.7"),
    ),
    Claim(
        8,
        "The attention head helps, above all in MAE.",
        (
            *beats("aobert-short", "aobert-no-attention"),
            Comparison("aobert-short", "aobert-no-attention", "mae", None, 0.0),
        ),
    ),
    Claim(
        9,
        "The gate and the head beat early and late fusion by about 6 points of acc7.",
        tuple(Comparison("aobert-short", b, "acc7", 3.0) for b in ("aobert-early", "aobert-late")),
        scope="half of that is asked",
    ),
)

CONTROLS = (
    Claim(
        1,
        "AOBERT beats the same BERT on text alone.",
        (*beats("aobert", "bert-text"), Comparison("aobert", "bert-text", "mae", None, 0.0)),
    ),
)


def benchmark_of(counts: Mapping[str, int]) -> str | None:
    """The paper's data set whose standard folds have these sizes."""
    for name, (train, test) in _SIZES.items():
        if abs(counts["train"] / train - 1) < 0.005 and abs(counts["test"] / test - 1) < 0.005:
            return name
    return None


def untestable(counts: Mapping[str, int], modalities: str) -> dict[int, str]:
    needs = {1: "MOSEI", 2: "MOSI", 3: "UR-FUNNY", 4: "MOSI"}
    command, found = "`msa run aobert -p dataset PATH -p budget full`", benchmark_of(counts)
    lacking = {name: "audio and video" if name == found else "standard folds" for name in _SIZES}
    return {
        claim: f"needs {name}'s {lacking[name]}: {command}"
        for claim, name in needs.items()
        if name != found or modalities == "t"
    }
