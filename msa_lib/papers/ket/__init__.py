"""Zhong, Wang and Miao (2019): KET, commonsense knowledge for emotion in dialogue."""

from msa_lib.papers.ket.claims import CLAIMS, CONTROLS
from msa_lib.papers.ket.predictor import DialoguePredictor
from msa_lib.papers.ket.variants import VARIANTS, tailor
from msa_lib.papers.paper import Paper, Plan


def plan(dataset: str, budget: str) -> Plan:
    models = ("words-lr", "ket")
    if budget == "quick":
        return Plan(("words-lr", "cnn", "ket"), 1)
    if dataset == "meld":
        return Plan(tuple(VARIANTS), 3, {"ket": 5, "bert": 2})
    return Plan(models, 1 if dataset == "dailydialog" else 5)


PAPER = Paper(
    chapter="ket",
    variants=VARIANTS,
    main="ket",
    plan=plan,
    metrics=("weighted_f1", "micro_f1_emotions", "macro_f1", "accuracy"),
    claims=CLAIMS,
    predictor=DialoguePredictor,
    tailor=tailor,
    controls=CONTROLS,
)
