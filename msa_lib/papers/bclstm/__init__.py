"""Poria et al. (2017): bc-LSTM, context between the utterances of a video."""

from msa_lib.papers.bclstm.claims import CLAIMS, CONTROLS
from msa_lib.papers.bclstm.predictor import VideoPredictor
from msa_lib.papers.bclstm.variants import VARIANTS, tailor
from msa_lib.papers.paper import Paper, Plan

_QUICK = ("logistic", "uni-svm", "bc-lstm", "bc-lstm-t", "bc-lstm-a", "bc-lstm-v", "bc-lstm-t-cnn")


def plan(dataset: str, budget: str) -> Plan:
    return Plan(_QUICK, 1) if budget == "quick" else Plan(tuple(VARIANTS), 5)


PAPER = Paper(
    chapter="bclstm",
    variants=VARIANTS,
    main="bc-lstm",
    plan=plan,
    metrics=("accuracy", "weighted_f1"),
    claims=CLAIMS,
    predictor=VideoPredictor,
    tailor=tailor,
    controls=CONTROLS,
)
