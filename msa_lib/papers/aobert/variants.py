"""The rows of the chapter's tables. Their values won the search in `tuning/aobert.py`."""

from collections.abc import Mapping
from typing import Any

from msa_lib.data.multimodal.utterances import EMOTIONS, Utterances
from msa_lib.data.splits import Splits
from msa_lib.errors import DataError, SettingError
from msa_lib.models.aobert.aobert import AOBERT, AOBERTSettings
from msa_lib.models.word_bag import WordBag, WordBagSettings
from msa_lib.papers.multimodal.suiting import all_have_words, shared_modalities, those_that_run
from msa_lib.training.recipe import fine_tuning
from msa_lib.training.task import Variant


def fine_tuned(
    *, rate: float, head_rate: float, epochs: int, encoder: str = "bert-base-uncased"
) -> Variant:
    recipe = fine_tuning(rate, epochs, batch_size=16, head_rate=head_rate)
    return Variant(AOBERT, AOBERTSettings(encoder), recipe)


def text_only(**options: Any) -> Variant:
    return fine_tuned(**options).with_settings(modalities="t", mmlm=False)


_TUNED: dict[str, Any] = {"rate": 8e-5, "head_rate": 1e-4, "epochs": 4}
_SHORT = fine_tuned(**_TUNED).with_recipe(epochs=2)
LARGE_SETS = {"mosei": 1, "ur-funny": 2}  # epochs, which are more steps than MOSI's four

# Each changes one setting of `aobert-short`.
ABLATIONS = {
    "aobert-without-t": _SHORT.with_settings(modalities="va"),
    "aobert-without-v": _SHORT.with_settings(modalities="ta"),
    "aobert-without-a": _SHORT.with_settings(modalities="tv"),
    "aobert-no-mmlm": _SHORT.with_settings(mmlm=False),
    "aobert-no-ap": _SHORT.with_settings(true_share=1.0),
    "aobert-true-0.3": _SHORT.with_settings(true_share=0.3),
    "aobert-true-0.7": _SHORT.with_settings(true_share=0.7),
    "aobert-no-attention": _SHORT.with_settings(head="plain"),
    "aobert-early": _SHORT.with_settings(gate="early"),
    "aobert-late": _SHORT.with_settings(head="late"),
}
VARIANTS = {
    "words-linear": Variant(WordBag, WordBagSettings()),
    "bert-text": text_only(**_TUNED),
    "bert-text-short": text_only(**_TUNED).with_recipe(epochs=2),
    "aobert": fine_tuned(**_TUNED),
    "aobert-short": _SHORT,
    "aobert-large": fine_tuned(rate=3e-5, head_rate=1e-4, epochs=3, encoder="bert-large-uncased"),
    **ABLATIONS,
}
_ABOUT_FEATURES = [
    name for name in ABLATIONS if name not in ("aobert-no-mmlm", "aobert-no-attention")
]


def tailor(variant: Variant, dataset: str) -> Variant:
    if dataset in LARGE_SETS:
        return variant.with_recipe(epochs=LARGE_SETS[dataset], batch_size=32)
    return variant


def suited_to(
    splits: Splits[Utterances], variants: Mapping[str, Variant], encoder: str | None = None
) -> dict[str, Variant]:
    """Each has the inputs that the data allows. An ablation that changes nothing is left out."""
    present = shared_modalities(splits)

    def suit(name: str, variant: Variant) -> Variant | None:
        removes_absent = name.startswith("aobert-without-") and name[-1] not in present
        if (
            not all_have_words(splits)
            or removes_absent
            or (name in _ABOUT_FEATURES and present == "t")
        ):
            return None
        kept = "".join(letter for letter in variant.settings.modalities if letter in present)
        return variant.with_settings(modalities=kept, encoder=encoder or variant.settings.encoder)

    return those_that_run(splits, variants, suit)


def with_emotion(splits: Splits[Utterances], emotion: str) -> Splits[Utterances]:
    """Labelled by whether one of MOSEI's emotions is there at all."""
    if emotion not in EMOTIONS:
        raise SettingError(f"emotion must be one of {', '.join(EMOTIONS)}, not {emotion!r}.")
    index, parts = EMOTIONS.index(emotion), splits.by_name()
    if not all(row.emotions for part in parts.values() for row in part.rows):
        raise DataError(
            "This data has no emotions. MOSEI's .csd labels and MultiBench's pickle do."
        )
    names = (f"not {emotion}", emotion)
    relabelled = {
        name: part.with_rows(
            r._replace(label=names[r.emotions[index] > 0], score=float("nan")) for r in part.rows
        )
        for name, part in parts.items()
    }
    return splits.changed(relabelled)
