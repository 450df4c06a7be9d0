"""The rows of the chapter's tables. Their recipe is fixed from the paper and its code: on the
authors' features validation is inflated, so nothing could be tuned on it.
"""

from collections.abc import Mapping
from typing import Any

from msa_lib.data.datasets import SAMPLE
from msa_lib.data.multimodal.utterances import Utterances
from msa_lib.data.splits import Splits
from msa_lib.models.bclstm.pipeline import Pipeline
from msa_lib.models.bclstm.settings import Kind, PipelineSettings
from msa_lib.papers.multimodal.suiting import all_have_words, shared_modalities, those_that_run
from msa_lib.training.recipe import Recipe
from msa_lib.training.task import Variant

KINDS: tuple[Kind, ...] = ("uni-svm", "h-lstm", "sc-lstm", "bc-lstm")
ALL = "tav"
FUSED = ("tv", "ta", "av", ALL)
INPUTS = ("t", "v", "a", *FUSED)

RECIPE = Recipe("rmsprop", batch_size=10, clip=None, epochs=200, patience=10)


def named(stem: str, modalities: str) -> str:
    return stem if modalities == ALL else f"{stem}-{modalities}"


def _variant(kind: Kind, modalities: str = ALL, **changes: Any) -> Variant:
    settings = PipelineSettings(kind, modalities, **changes)
    return Variant(Pipeline, settings, RECIPE if settings.has_context else None)


TABLE = {
    **{named(kind, inputs): _variant(kind, inputs) for kind in KINDS for inputs in INPUTS},
    **{named("bc-lstm-flat", m): _variant("bc-lstm", m, hierarchical=False) for m in FUSED},
}
VARIANTS = {
    "logistic": _variant("logistic"),
    **TABLE,
    "bc-gru": _variant("bc-gru"),
    "bc-lstm-shuffled-within": _variant("bc-lstm", shuffle="within"),
    "bc-lstm-shuffled-across": _variant("bc-lstm", shuffle="across"),
    **{f"{kind}-t-cnn": _variant(kind, "t", trained="t") for kind in KINDS},
}


def tailor(variant: Variant, dataset: str) -> Variant:
    return variant.with_settings(vectors="random") if dataset == SAMPLE else variant


def suited_to(
    splits: Splits[Utterances], variants: Mapping[str, Variant], vectors: str | None = None
) -> dict[str, Variant]:
    """Without the variants that are named after a stream which the data lacks. The others read
    what there is, and train the stage 1 of any modality that comes as words or as faces.
    """
    train, present, has_words = splits.train, shared_modalities(splits), all_have_words(splits)
    has_text_steps = has_words or "text" in train.sequences
    raw = {"t": "text" not in train.vectors, "v": train.faces is not None}

    def suit(name: str, variant: Variant) -> Variant | None:
        settings = variant.settings
        kept = "".join(m for m in settings.modalities if m in present)
        is_whole = kept and settings.modalities in (kept, ALL)
        if not is_whole or ("t" in settings.trained and not has_text_steps):
            return None
        trained = "".join(m for m in kept if m in settings.trained or raw.get(m))
        words = (vectors or settings.vectors) if has_words else None
        return variant.with_settings(modalities=kept, trained=trained, vectors=words)

    return those_that_run(splits, variants, suit)
