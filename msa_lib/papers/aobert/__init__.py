"""Kim and Park (2023): AOBERT, one BERT for text, vision and speech."""

from msa_lib.papers.aobert.claims import CLAIMS, CONTROLS
from msa_lib.papers.aobert.task import PiecePredictor
from msa_lib.papers.aobert.variants import ABLATIONS, VARIANTS
from msa_lib.papers.multimodal.goal import CLASS_METRICS, SCORE_METRICS
from msa_lib.papers.paper import Paper, Plan


def plan(dataset: str, budget: str) -> Plan:
    text_only = ("words-linear", "bert-text")
    if dataset in ("mosei", "ur-funny"):
        return Plan(text_only, 1)
    if budget == "quick":
        return Plan((*text_only, "aobert"), 1)
    if dataset == "mosi":
        return Plan((*text_only, "aobert", "aobert-large"), 3, {"aobert-large": 1})
    return Plan((*text_only, "aobert", *ABLATIONS), 3)


PAPER = Paper(
    chapter="aobert",
    variants=VARIANTS,
    main="aobert",
    plan=plan,
    metrics=(*SCORE_METRICS, *CLASS_METRICS),
    claims=CLAIMS,
    predictor=PiecePredictor,
    controls=CONTROLS,
)
