"""Dai et al. (2021): does syntax matter for the sentiment of an aspect?"""

from msa_lib.data.datasets import is_own
from msa_lib.papers.absa.claims import CLAIMS
from msa_lib.papers.absa.predictor import AspectPredictor
from msa_lib.papers.absa.variants import MULTILINGUAL, TREE_MODELS, VARIANTS, tailor
from msa_lib.papers.paper import Paper, Plan

COMPARED_TREES = ("parser", "left", "roberta", "ft-roberta")


def plan(dataset: str, budget: str) -> Plan:
    models = ("context-lr", "roberta-mlp")
    if budget == "quick":
        return Plan(models if is_own(dataset) else ("context-lr", "roberta-mlp-short"), 1)
    if dataset == "rest14":  # the quick run is held to this record
        return Plan((*models, "roberta-mlp-short"), 3)
    if dataset == "laptop14":
        on_glove = [f"{model}-{trees}" for model in TREE_MODELS for trees in COMPARED_TREES]
        return Plan((*models, "roberta-asgcn-parser", "bilstm", *on_glove), 3)
    return Plan(models, 1 if dataset in MULTILINGUAL else 3)


PAPER = Paper(
    chapter="absa",
    variants=VARIANTS,
    main="roberta-mlp",
    plan=plan,
    metrics=("accuracy", "macro_f1"),
    claims=CLAIMS,
    predictor=AspectPredictor,
    tailor=tailor,
)
