"""The rows of the chapter's tables. Each but BERT won its search in `tuning/ket.py`."""

from collections.abc import Mapping

from msa_lib.data.datasets import SAMPLE
from msa_lib.models.ket.bag import BagSettings, TurnBag
from msa_lib.models.ket.ket import KET
from msa_lib.models.ket.rivals import CNN, CNNContextLSTM, ContextLSTM, DialogueRNN
from msa_lib.papers.ket.recipes import fine_tuned, on_words
from msa_lib.training.task import Variant

_MAIN = on_words(KET, rate=1e-3, dropout=0.2, balance=0.25)

RIVALS = {
    "clstm": on_words(ContextLSTM, rate=1e-3, dropout=0.2, balance=0.5),
    "cnn": on_words(CNN, rate=3e-3, dropout=0.2, balance=0.5),
    "cnn-clstm": on_words(CNNContextLSTM, rate=1e-3, dropout=0.2, balance=0.25),
    "dialogue-rnn": on_words(DialogueRNN, rate=1e-3, dropout=0.2, balance=0.25),
    "bert": fine_tuned(rate=5e-5, epochs=2, balance=0.25),
}

# Each changes one setting of the main model.
ABLATIONS = {
    "ket-single-self-attn": _MAIN.with_settings(hierarchical=False),
    "ket-std-attn": _MAIN.with_settings(attention="standard"),
    "ket-whole-vocabulary": _MAIN.with_settings(attention="whole-vocabulary"),
    "ket-no-context": _MAIN.with_settings(context=0),
    "ket-context-1": _MAIN.with_settings(context=1),
    "ket-context-3": _MAIN.with_settings(context=3),
    "ket-no-knowledge": _MAIN.with_settings(attention=None),
    "ket-half-graph": _MAIN.with_settings(graph_share=0.5),
    "ket-shuffled": _MAIN.with_settings(shuffled=True),
    "ket-lambda-0": _MAIN.with_settings(mix=0.0),
    "ket-lambda-0.5": _MAIN.with_settings(mix=0.5),
    "ket-lambda-1": _MAIN.with_settings(mix=1.0),
}

VARIANTS = {
    "words-lr": Variant(TurnBag, BagSettings(strength=0.1, balance=0.5)),
    "ket": _MAIN,
    **RIVALS,
    **ABLATIONS,
}


def tailor(variant: Variant, dataset: str) -> Variant:
    if dataset == SAMPLE and hasattr(variant.settings, "vectors"):
        return variant.with_settings(vectors="random")  # the samples run without spaCy
    if dataset == "dailydialog" and variant.architecture is CNN:
        return on_words(CNN, rate=1e-3, dropout=0.2, balance=0.25)
    if dataset == "dailydialog" and variant.architecture is KET:
        return variant.with_recipe(epochs=8, patience=2)  # an epoch is a dozen of MELD's
    return variant


def with_parameters(
    variants: Mapping[str, Variant], context: int | None, encoder: str | None
) -> dict[str, Variant]:
    """`context` is for the KET variants that are not named after theirs; `encoder` is for BERT."""
    changed = dict(variants)
    for name, variant in variants.items():
        if context is not None and variant.architecture is KET and "context" not in name:
            changed[name] = variant.with_settings(context=context)
        if encoder and name == "bert":
            changed[name] = variant.with_settings(encoder=encoder)
    return changed
