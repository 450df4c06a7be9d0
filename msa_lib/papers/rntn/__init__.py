"""Socher et al. (2013): recursive networks on the Stanford Sentiment Treebank."""

from msa_lib.papers.paper import Paper
from msa_lib.papers.rntn.claims import CLAIMS, TABLE_1, TABLE_METRICS
from msa_lib.papers.rntn.predictor import TreePredictor
from msa_lib.papers.rntn.variants import SEVEN, VARIANTS

PAPER = Paper(
    chapter="rntn",
    dataset="sst",
    variants=VARIANTS,
    main="rntn",
    quick=SEVEN,
    full_seeds=5,
    metrics=TABLE_METRICS,
    published=TABLE_1,
    claims=CLAIMS,
    predictor=TreePredictor,
)
