"""The two families of recipe for the recursive models, each as a function of what is tuned."""

from msa_lib.models.rntn.recursive import MVRNN, RNTN, RecursiveSettings, TreeModel
from msa_lib.training.recipe import Recipe
from msa_lib.training.task import Variant


def tuned(
    architecture: type[TreeModel],
    *,
    word_rate: float,
    rate: float,
    word_decay: float,
    word_dropout: float,
    node_dropout: float,
    length_power: float,
    extra_rate: float = 0.0,
    tanh: bool = True,
) -> Variant:
    """AdamW, dropout, clipping and weight averaging: none of them is in the paper.

    `extra_rate` is for what the model adds to the RNN: the tensor, or the matrices.
    """
    rates, decays = {"words": word_rate}, {"words": word_decay}
    if issubclass(architecture, RNTN):
        rates["V"] = extra_rate
    if issubclass(architecture, MVRNN):
        rates |= {"word_matrices": extra_rate, "W_M": extra_rate}
    settings = RecursiveSettings(
        tanh=tanh,
        identity=0.8 if tanh else 0.5,  # without tanh, more than a mean grows with every level
        word_dropout=word_dropout,
        node_dropout=node_dropout,
        length_power=length_power,
    )
    recipe = Recipe(
        learning_rate=rate,
        learning_rates=rates,
        weight_decays=decays,
        batch_size=27,
        average=0.995,
        epochs=15,
        patience=3,
    )
    return Variant(architecture, settings, recipe)


def adagrad(architecture: type[TreeModel], *, rate: float, l2: float) -> Variant:
    """The paper's recipe. It gives no start for W and V, so they start as in CoreNLP."""
    settings = RecursiveSettings(word_spread=1e-4, identity=1.0, noise=1.0)
    recipe = Recipe(
        "adagrad",
        learning_rate=rate,
        weight_decay=l2,
        batch_size=27,
        clip=None,
        epochs=30,
        patience=4,
    )
    return Variant(architecture, settings, recipe)
