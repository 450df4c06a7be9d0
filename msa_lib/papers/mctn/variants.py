"""The rows of the chapter's tables. Their values won the search in `tuning/mctn.py`."""

from collections.abc import Mapping
from typing import Any

from torch import nn

from msa_lib.data.datasets import SAMPLE
from msa_lib.data.multimodal.utterances import Utterances
from msa_lib.data.splits import Splits
from msa_lib.errors import SettingError
from msa_lib.models.mctn.baselines import EFLSTM, LMF, MFN, TFN, FusionSettings
from msa_lib.models.mctn.mctn import MCTN, MCTNSettings
from msa_lib.models.word_bag import WordBag, WordBagSettings
from msa_lib.papers.multimodal.suiting import all_have_words, shared_modalities, those_that_run
from msa_lib.training.recipe import Recipe
from msa_lib.training.task import Variant


def network(architecture: type[nn.Module], *, rate: float, dropout: float) -> Variant:
    settings = (MCTNSettings if architecture is MCTN else FusionSettings)(dropout=dropout)
    return Variant(
        architecture, settings, Recipe(learning_rate=rate, average=0.98, epochs=40, patience=4)
    )


def control(*, rate: float, dropout: float) -> Variant:
    return network(MCTN, rate=rate, dropout=dropout).with_settings(translation=0.0, cycle=0.0)


_MAIN = network(MCTN, rate=3e-3, dropout=0.1)


def _form(form: Any, source: str, target: str, second: str = "") -> Variant:
    return _MAIN.with_settings(form=form, source=source, target=target, second_target=second)


BASELINES = {
    "ef-lstm": network(EFLSTM, rate=3e-3, dropout=0.5),
    "tfn": network(TFN, rate=3e-3, dropout=0.5),
    "lmf": network(LMF, rate=3e-3, dropout=0.3),
    "mfn": network(MFN, rate=3e-3, dropout=0.1),
}
_BIMODAL = {"a": "cycle", "b": "simple", "c": "both", "d": "double"}
# After the paper's letter for the form come the source and the targets.
FORMS = {
    **{
        f"mctn-{letter}-{source}{target}": _form(form, source, target)
        for letter, form in _BIMODAL.items()
        for source, target in ("tv", "ta", "va")
    },
    "mctn-a-at": _form("cycle", "a", "t"),
    "mctn-e-ta-v": _form("cycle", "t", "a", "v"),
    "mctn-e-va-t": _form("cycle", "v", "a", "t"),
    "mctn-f-tv-a": _form("simple", "t", "v", "a"),
    "mctn-f-ta-v": _form("simple", "t", "a", "v"),
    "mctn-g-tv-a": _form("double", "t", "v", "a"),
    "mctn-h-t-av": _form("simple", "t", "av"),
    "mctn-h-ta-v": _form("simple", "ta", "v"),
    "mctn-i-t-av": _form("forked", "t", "av"),
}
VARIANTS = {
    "words-linear": Variant(WordBag, WordBagSettings(penalty=3.0**-3)),
    **BASELINES,
    "mctn-no-translation": control(rate=3e-3, dropout=0.1),
    "mctn": _MAIN,
    **FORMS,
}


def tailor(variant: Variant, dataset: str) -> Variant:
    if dataset == SAMPLE and variant.recipe:
        return variant.with_settings(vectors="random")  # the samples run without spaCy
    return variant


def suited_to(
    splits: Splits[Utterances],
    variants: Mapping[str, Variant],
    source: str | None = None,
    vectors: str | None = None,
) -> dict[str, Variant]:
    """The main model, its control and the baselines use whichever streams there are."""
    present = [letter for letter in "tva" if letter in shared_modalities(splits)]
    if source and source not in present:
        raise SettingError(
            f"source must be one of this data's {', '.join(present)}, not {source!r}."
        )
    first, target, second, *_ = *sorted(present, key=lambda letter: letter != source), "", ""

    def suit(name: str, variant: Variant) -> Variant | None:
        words = (vectors or variant.settings.vectors) if all_have_words(splits) else None
        variant = variant.with_settings(vectors=words)
        if name in FORMS:
            return variant if set(variant.settings.modalities) <= set(present) else None
        if variant.architecture is MCTN:
            return variant.with_settings(source=first, target=target, second_target=second)
        return variant.with_settings(modalities=shared_modalities(splits))

    return those_that_run(splits, variants, suit)
