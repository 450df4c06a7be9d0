"""RoBERTa + MLP against a plain loop, transformers' Trainer and PyABSA."""

import json
import tempfile
from pathlib import Path

import transformers

import msa_lib
from benchmarks import peers, plain_training
from benchmarks.measuring import DEVICE, ON_CPU, best, epoch_of, ratios
from benchmarks.models import spread
from benchmarks.plain_encoder import RowPerAspect, rows_of
from msa_lib.data.datasets import load_dataset
from msa_lib.data.pretrained import load_network
from msa_lib.papers.absa.task import AspectTask
from msa_lib.papers.absa.variants import VARIANTS
from msa_lib.training.saved import save_model

ENCODER = "FacebookAI/roberta-base"
VARIANT = VARIANTS["roberta-mlp"]


def our_times(task, variant, aspects):
    """An epoch, and a saved model's predictions from raw text."""
    epoch, finished = epoch_of(task, variant)
    training = best(epoch, 2)
    pairs = [(f"{r.text[: r.start]}$T${r.text[r.end :]}", r.term) for r in aspects.rows]
    with tempfile.TemporaryDirectory() as folder:
        description = {"chapter": task.chapter, **variant.describe(), **task.extras(variant)}
        save_model(Path(folder), finished(), description)
        model = msa_lib.load(folder, str(DEVICE))
        return training, best(lambda: model.predict(pairs), 2)


def few_aspects(count):
    train = load_dataset("rest14").train
    aspects = spread(train, count) if ON_CPU else train
    return aspects, rows_of(aspects, transformers.AutoTokenizer.from_pretrained(ENCODER))


def same_step(variant, aspects):
    """A rival gets as many aspects to a step as we have, so it takes as few optimiser steps."""
    return round(variant.recipe.batch_size * len(aspects) / len(set(aspects.texts)))


def pyabsa_times(aspects, coded):
    job = {
        "rows": [(r.text[: r.start], r.term, r.text[r.end :], r.label) for r in aspects.rows],
        "encoder": ENCODER,
        "longest": max(len(row["input_ids"]) for row in coded),
        "batch_size": same_step(VARIANT, aspects),
    }
    return peers.run("pyabsa", lambda folder: (folder / "job.json").write_text(json.dumps(job)))


def rows():
    aspects, coded = few_aspects(350)
    training, predicting = our_times(AspectTask(aspects, aspects, {}, DEVICE), VARIANT, aspects)
    pyabsa, plain = pyabsa_times(aspects, coded), RowPerAspect(load_network(ENCODER))
    yield from ratios(
        f"`roberta-mlp`: an epoch of {len(aspects):,} aspects",
        training,
        plain=plain_training.plain_epoch(plain, coded),
        Trainer=plain_training.trainer_epoch(plain, coded, same_step(VARIANT, aspects)),
        PyABSA=pyabsa["epoch"],
    )
    yield from ratios(
        "`roberta-mlp`: predicting them",
        predicting,
        plain=plain_training.plain_predictions(RowPerAspect(load_network(ENCODER)), coded),
        PyABSA=pyabsa["predicting"],
    )
