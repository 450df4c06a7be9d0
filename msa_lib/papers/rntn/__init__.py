"""Socher et al. (2013): recursive networks on the Stanford Sentiment Treebank."""

from msa_lib.papers.paper import Paper, Plan
from msa_lib.papers.rntn.claims import CLAIMS, TABLE_METRICS
from msa_lib.papers.rntn.predictor import TreePredictor
from msa_lib.papers.rntn.variants import SEVEN, VARIANTS


def plan(dataset: str, budget: str) -> Plan:
    return Plan(tuple(VARIANTS), 5) if budget == "full" else Plan(SEVEN, 1)


PAPER = Paper(
    chapter="rntn",
    variants=VARIANTS,
    main="rntn",
    plan=plan,
    metrics=TABLE_METRICS,
    claims=CLAIMS,
    predictor=TreePredictor,
    auto_device="cpu",
)
