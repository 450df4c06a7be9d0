"""What the paper reports, and the comparisons that stand for each of its claims."""

from msa_lib.evaluation.verdicts import Claim, Comparison
from msa_lib.papers.absa.variants import TREE_MODELS

# RoBERTa + MLP's accuracy, its epoch chosen on test. No other figure could be confirmed.
PUBLISHED_ACCURACY = {"rest14": 87.37, "laptop14": 83.78}

_MARGIN = 1.5  # points of accuracy that count as no difference


def _each_model(
    a: str, b: str, above: float | None = 0.0, below: float | None = None
) -> tuple[Comparison, ...]:
    return tuple(Comparison(f"{m}-{a}", f"{m}-{b}", "accuracy", above, below) for m in TREE_MODELS)


CLAIMS = (
    Claim(
        1,
        "Fine-tuned RoBERTa's trees give the best scores in ASGCN, PWCN and RGAT.",
        tuple(
            c for rival in ("parser", "left", "roberta") for c in _each_model("ft-roberta", rival)
        ),
        scope="trees from one fine-tuned seed",
    ),
    Claim(
        2,
        "Without fine-tuning, an encoder's trees are worse than a parser's, and close to chains.",
        (*_each_model("parser", "roberta"), *_each_model("roberta", "left", -_MARGIN, _MARGIN)),
        scope=f"RoBERTa's trees, with a {_MARGIN:g}-point margin",
    ),
    Claim(
        3,
        "Those trees mostly link adjacent words, and fine-tuning lowers that share.",
        (
            Comparison("trees-roberta", None, "neighbouring", above=50),
            Comparison("trees-roberta", "trees-ft-roberta", "neighbouring"),
        ),
        scope="trees from one fine-tuned seed",
    ),
    Claim(
        4,
        "Fine-tuned RoBERTa's trees put aspects closest to sentiment words.",
        tuple(
            Comparison(f"trees-{t}", "trees-ft-roberta", "asd")
            for t in ("parser", "left", "roberta")
        ),
        scope="with Hu and Liu's word lists in place of the paper's",
    ),
    Claim(
        5,
        "RoBERTa + MLP matches or beats the previous best.",
        tuple(Comparison("roberta-mlp", f"{m}-parser", "accuracy", -_MARGIN) for m in TREE_MODELS),
        scope=f"against the GloVe tree models run here, with a {_MARGIN:g}-point margin",
    ),
    Claim(
        6,
        "A tree model on top of RoBERTa brings no significant gain.",
        (Comparison("roberta-asgcn-parser", "roberta-mlp", "accuracy", None, _MARGIN),),
        scope=f"ASGCN on parser trees, with a {_MARGIN:g}-point margin",
    ),
)
