"""Kim and Park (2023): AOBERT, one BERT for text, vision and speech."""

from msa_lib.data.datasets import is_own
from msa_lib.papers.aobert.claims import CLAIMS, CONTROLS
from msa_lib.papers.aobert.task import PiecePredictor
from msa_lib.papers.aobert.variants import ABLATIONS, LARGE_SETS, VARIANTS, tailor
from msa_lib.papers.goal import CLASS_METRICS, SCORE_METRICS
from msa_lib.papers.paper import Paper, Plan


def plan(dataset: str, budget: str) -> Plan:
    main, short = ("words-linear", "bert-text", "aobert"), ("bert-text-short", "aobert-short")
    if dataset in LARGE_SETS:
        return Plan(main[:2], 1)
    if budget == "quick":
        return Plan(main if is_own(dataset) else (main[0], *short), 1)
    if dataset == "mosi":  # the quick run is held to this record
        once = (*short, "aobert-large")
        return Plan((*main, *once), 3, dict.fromkeys(once, 1))
    return Plan((*main, "aobert-short", *ABLATIONS), 3)


PAPER = Paper(
    chapter="aobert",
    variants=VARIANTS,
    main="aobert",
    plan=plan,
    metrics=(*SCORE_METRICS, *CLASS_METRICS),
    claims=CLAIMS,
    predictor=PiecePredictor,
    tailor=tailor,
    controls=CONTROLS,
)
