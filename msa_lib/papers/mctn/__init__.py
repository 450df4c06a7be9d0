"""Pham et al. (2019): MCTN, cyclic translation between modalities."""

from msa_lib.papers.goal import CLASS_METRICS, SCORE_METRICS
from msa_lib.papers.mctn.claims import CLAIMS, CONTROLS
from msa_lib.papers.mctn.task import StreamPredictor
from msa_lib.papers.mctn.variants import VARIANTS, tailor
from msa_lib.papers.paper import Paper, Plan


def plan(dataset: str, budget: str) -> Plan:
    if budget == "quick":
        return Plan(("words-linear", "ef-lstm", "mctn-no-translation", "mctn"), 1)
    return Plan(tuple(VARIANTS), 5)


PAPER = Paper(
    chapter="mctn",
    variants=VARIANTS,
    main="mctn",
    plan=plan,
    metrics=(*SCORE_METRICS, *CLASS_METRICS),
    claims=CLAIMS,
    predictor=StreamPredictor,
    tailor=tailor,
    controls=CONTROLS,
)
