"""The rows of the chapter's tables. `tuning/absa.py` chose these values, on validation."""

from collections.abc import Mapping

from msa_lib.data.datasets import SAMPLE
from msa_lib.models.absa.bag import BagSettings, ContextBag
from msa_lib.models.absa.tree_models import ASGCN, PWCN, RGAT, BiLSTM
from msa_lib.papers.absa.inputs import TREES
from msa_lib.papers.absa.recipes import fine_tuned, on_encoder, on_glove
from msa_lib.training.task import Variant

TREE_MODELS = {"asgcn": ASGCN, "pwcn": PWCN, "rgat": RGAT}
MULTILINGUAL = ("dutch", "french", "spanish")
TWITTER_EPOCHS = 3  # about as many steps as the 10 epochs that were tuned on Rest14
CAUTIOUS_RATE = 3e-5  # at RoBERTa-base's tuned rate, XLM-R can collapse to the constant guess

_MAIN = fine_tuned(rate=8e-5, batch_size=32, epochs=10)
_ON_GLOVE = {
    "asgcn": on_glove(ASGCN, rate=3e-3, dropout=0.5),
    "pwcn": on_glove(PWCN, rate=3e-3, dropout=0.3),
    "rgat": on_glove(RGAT, rate=3e-3, dropout=0.3),
}

VARIANTS = {
    "context-lr": Variant(ContextBag, BagSettings(strength=3.0, reach=8.0)),
    "bilstm": on_glove(BiLSTM, rate=3e-3, dropout=0.5),
    "roberta-mlp": _MAIN,
    "roberta-mlp-short": _MAIN.with_recipe(epochs=2),
    "bert-mlp": _MAIN.with_settings(encoder="bert-base-uncased"),
}
for _name, _architecture in TREE_MODELS.items():
    for _trees in TREES:
        VARIANTS[f"{_name}-{_trees}"] = _ON_GLOVE[_name].with_settings(trees=_trees)
        VARIANTS[f"roberta-{_name}-{_trees}"] = on_encoder(_architecture, _trees, like=_MAIN)


def _on_another_encoder(variant: Variant, encoder: str) -> Variant:
    rate = {"encoder": CAUTIOUS_RATE} if encoder != "roberta-base" else None
    changed = variant.with_settings(encoder=encoder)
    return changed.with_recipe(learning_rates=rate) if rate else changed


def tailor(variant: Variant, dataset: str) -> Variant:
    encoder = getattr(variant.settings, "encoder", None)
    if dataset in MULTILINGUAL and encoder == "roberta-base":
        return _on_another_encoder(variant, "xlm-roberta-base")
    if dataset == "twitter" and encoder and variant.recipe:
        epochs = min(variant.recipe.epochs, TWITTER_EPOCHS)
        return variant.with_recipe(epochs=epochs)
    if dataset == SAMPLE and hasattr(variant.settings, "vectors") and not encoder:
        return variant.with_settings(vectors="random")  # the samples run without spaCy
    return variant


def with_encoder(variants: Mapping[str, Variant], encoder: str | None) -> dict[str, Variant]:
    """Put `encoder`, if one is given, in RoBERTa's place."""
    return {
        name: _on_another_encoder(v, encoder) if encoder and name.startswith("roberta-") else v
        for name, v in variants.items()
    }


def trees_read_by(variants: Mapping[str, Variant]) -> list[str]:
    readers = [v for v in variants.values() if v.architecture in TREE_MODELS.values()]
    return list(dict.fromkeys(variant.settings.trees for variant in readers))
