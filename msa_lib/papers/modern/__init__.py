"""Beyond the papers: one pretrained encoder for all four tasks."""

from typing import NamedTuple

from msa_lib.data.datasets import is_own
from msa_lib.evaluation.verdicts import Claim, Comparison
from msa_lib.papers.modern.predictor import predictor
from msa_lib.papers.modern.variants import VARIANTS, tailor
from msa_lib.papers.paper import Paper, Plan


class Benchmark(NamedTuple):
    metric: str
    chapter: str  # of the paper that it is compared with
    model: str
    published: float  # by that paper
    best: float  # the best published, by a fine-tuned model


BENCHMARKS = {
    "sst": Benchmark("acc5_root", "rntn", "rntn", 45.7, 60.2),
    "rest14": Benchmark("accuracy", "absa", "roberta-mlp", 87.37, 90.33),
    "laptop14": Benchmark("accuracy", "absa", "roberta-mlp", 83.78, 86.21),
    "meld": Benchmark("weighted_f1", "ket", "ket", 58.18, 69.15),
    "mosi": Benchmark("acc2_nonzero", "aobert", "aobert", 85.6, 89.69),
}
CONTROLS = (
    Claim(
        1,
        "Gated audio and video add to the text.",
        (
            Comparison("modern", "modern-text", "own_accuracy"),
            Comparison("modern", "modern-text", "mae", None, 0.0),
        ),
    ),
)


def plan(dataset: str, budget: str) -> Plan:
    models = ("words-linear", "modern", "modern-text")
    if budget == "quick":
        return Plan(models if is_own(dataset) else ("words-linear", "modern-base"), 1)
    if dataset == "mosi":  # the quick run is held to this record
        return Plan((*models, "modern-base"), 3)
    return Plan(models, 3)


PAPER = Paper(
    chapter="modern",
    variants=VARIANTS,
    main="modern",
    plan=plan,
    metrics=("acc5_root", "accuracy", "acc2_nonzero", "micro_f1_emotions", "ece"),
    claims=(),
    predictor=predictor,
    tailor=tailor,
    controls=CONTROLS,
)
