"""The chapter's families of recipe, each as a function of what is tuned."""

from msa_lib.models.absa.mlp import EncoderMLP, MLPSettings
from msa_lib.models.absa.tree_models import BiLSTM, TreeSettings, WordModel
from msa_lib.training.recipe import Recipe, fine_tuning
from msa_lib.training.task import Variant


def fine_tuned(*, rate: float, batch_size: int, epochs: int, state_dropout: float = 0.5) -> Variant:
    """A batch is that many sentences, with all their aspects."""
    recipe = fine_tuning(rate, epochs, batch_size)
    return Variant(EncoderMLP, MLPSettings(state_dropout=state_dropout), recipe)


def on_glove(architecture: type[WordModel], *, rate: float, dropout: float) -> Variant:
    trees = "left" if architecture is BiLSTM else "parser"  # BiLSTM never looks at its tree
    recipe = Recipe(learning_rate=rate, average=0.99, epochs=30, patience=5, mixed_precision=True)
    return Variant(architecture, TreeSettings(trees, dropout=dropout), recipe)


def on_encoder(architecture: type[WordModel], trees: str, like: Variant) -> Variant:
    """A tree model in the MLP's place, trained as the MLP is."""
    settings = TreeSettings(trees, like.settings.encoder, dropout=like.settings.state_dropout)
    return Variant(architecture, settings, like.recipe)
