"""The modern model against transformers' RoBERTa-large with the same layers cut and fixed.

Our epoch is charged with its share of the one pass through the fixed layers.
"""

from benchmarks import plain_training
from benchmarks.absa import few_aspects, our_times, same_step
from benchmarks.measuring import DEVICE, ratios, seconds
from benchmarks.plain_encoder import RowPerAspect
from msa_lib.data.pretrained import load_network
from msa_lib.papers.modern import PAPER
from msa_lib.papers.modern.task import TargetTask

VARIANT = PAPER.variants["modern-text"]


def partly_fixed():
    network = load_network(VARIANT.settings.encoder).requires_grad_(False)
    kept = round(VARIANT.settings.depth * len(network.encoder.layer))
    del network.encoder.layer[kept:]
    network.encoder.layer[-VARIANT.settings.trained_layers :].requires_grad_(True)
    return RowPerAspect(network)


def rows():
    aspects, coded = few_aspects(175)
    task = TargetTask(aspects, aspects, DEVICE)
    model = task.build(VARIANT).to(DEVICE)
    once = seconds(lambda: task.batcher_for(model, aspects))
    training, predicting = our_times(task, VARIANT, aspects)
    yield from ratios(
        f"`modern`: an epoch of {len(aspects):,} aspects",
        training + once / VARIANT.recipe.epochs,
        plain=plain_training.plain_epoch(partly_fixed(), coded),
        Trainer=plain_training.trainer_epoch(partly_fixed(), coded, same_step(VARIANT, aspects)),
    )
    plain = plain_training.plain_predictions(partly_fixed(), coded)
    yield from ratios("`modern`: predicting them", predicting, plain=plain)
