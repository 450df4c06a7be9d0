"""The chapter's families of recipe, each as a function of what is tuned."""

from torch import nn

from msa_lib.models.ket.ket import KET, KETSettings
from msa_lib.models.ket.pretrained import EncoderClassifier, EncoderSettings
from msa_lib.models.ket.rivals import RivalSettings
from msa_lib.training.recipe import Recipe, fine_tuning
from msa_lib.training.task import Variant

DIALOGUES_PER_BATCH = 7  # about as many of MELD's turns as KET's batch has


def on_words(
    architecture: type[nn.Module], *, rate: float, dropout: float, balance: float
) -> Variant:
    is_ket = architecture is KET
    recipe = Recipe(
        learning_rate=rate,
        batch_size=64 if is_ket else DIALOGUES_PER_BATCH,
        average=0.99,
        epochs=20,
        patience=3,
    )
    settings = (KETSettings if is_ket else RivalSettings)(dropout=dropout, balance=balance)
    return Variant(architecture, settings, recipe)


def fine_tuned(*, rate: float, epochs: int, balance: float) -> Variant:
    recipe = fine_tuning(rate, epochs, batch_size=32)
    return Variant(EncoderClassifier, EncoderSettings(balance=balance), recipe)
