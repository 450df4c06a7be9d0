"""Every architecture: an epoch at two sizes, prediction, memory, and the arithmetic floor."""

import importlib
import math

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.measuring import DEVICE, ON_CPU, apart, best, epoch_of, peak_gb, seconds
from msa_lib.data.datasets import load_dataset
from msa_lib.models.layers import Linear
from msa_lib.papers.absa.task import AspectTask
from msa_lib.papers.aobert.task import PieceTask
from msa_lib.papers.bclstm.task import VideoTask
from msa_lib.papers.ket.knowledge import load_knowledge
from msa_lib.papers.ket.task import DialogueTask
from msa_lib.papers.mctn.task import StreamTask
from msa_lib.papers.modern.task import TargetTask
from msa_lib.papers.rntn.task import TreeTask
from msa_lib.training.device import reduced_precision

ENCODER_EXAMPLES = 300 if ON_CPU else None  # other models train on the whole set
TASKS = {
    "rntn": TreeTask,
    "absa": lambda train, validation: AspectTask(train, validation, {}, DEVICE),
    "ket": lambda train, validation: DialogueTask(train, validation, load_knowledge("meld", train)),
    "bclstm": lambda train, validation: VideoTask(train, validation, DEVICE),
    "mctn": StreamTask,
    "aobert": PieceTask,
    "modern": lambda train, validation: TargetTask(train, validation, DEVICE),
}
MODELS = {
    ("rntn", "sst"): "nb svm binb vecavg rnn mv-rnn rntn",
    ("absa", "laptop14"): (
        "context-lr bilstm asgcn-parser pwcn-parser rgat-parser roberta-mlp roberta-asgcn-parser"
    ),
    ("ket", "meld"): "words-lr cnn clstm cnn-clstm dialogue-rnn ket bert",
    ("bclstm", "mosi-poria"): "logistic uni-svm h-lstm sc-lstm bc-lstm bc-lstm-t bc-lstm-flat",
    ("mctn", "mosi"): "words-linear ef-lstm tfn lmf mfn mctn",
    ("mctn", "mosi-poria"): "mctn",
    ("aobert", "mosi"): "bert-text aobert aobert-large",
    ("aobert", "mosi-poria"): "aobert",
    **{("modern", name): "modern" for name in ("sst", "laptop14", "meld")},
    ("modern", "mosi"): "modern modern-base",
}


def _lstm(x, w_ih, w_hh, *rest, **shapes):
    return 2 * math.prod(x[:2]) * (math.prod(w_ih) + math.prod(w_hh))


# The products that torch's counter does not know.
_PRODUCTS = {
    torch.ops.aten.addmm_: lambda _, a, b, **shapes: 2 * math.prod(a) * b[1],
    torch.ops.mkldnn._linear_pointwise: lambda x, w, *rest, **shapes: 2 * math.prod(x) * w[0],
    torch.ops.aten.mkldnn_rnn_layer: _lstm,
    torch.ops.aten.mkldnn_rnn_layer_backward: lambda *shapes, **out: 2 * _lstm(*shapes),
}


def peak_flops(precision):
    size = 2048 if ON_CPU else 8192
    layer, x = (
        Linear(size, size).to(DEVICE, precision),
        torch.ones(size, size).to(DEVICE, precision),
    )
    with torch.no_grad():  # many rounds, as a shared host can be slow for seconds on end
        return 2 * size**3 / best(lambda: layer(x), 300)


def variant_for(chapter, dataset, name, splits):
    module = importlib.import_module(f"msa_lib.papers.{chapter}.variants")
    paper = importlib.import_module(f"msa_lib.papers.{chapter}").PAPER
    variant = paper.variants_for(dataset)[name]
    if chapter not in ("rntn", "absa", "ket"):
        variant = module.suited_to(splits, {name: variant})[name]
    return variant.with_settings(first=None) if chapter == "modern" else variant


def spread(examples, count):
    """About that many, as whole sentences, dialogues or videos from all over the set."""
    step = max(round(len(examples) / count), 1)
    return examples.take(np.flatnonzero(examples.units % step == 0))


def measure(chapter, dataset, name, peaks):
    splits = load_dataset(dataset)
    variant = variant_for(chapter, dataset, name, splits)
    is_encoder = getattr(variant.settings, "encoder", None)
    count = (is_encoder and ENCODER_EXAMPLES) or len(splits.train)
    sizes, times, memory, counter = (
        [],
        [],
        [],
        FlopCounterMode(display=False, custom_mapping=_PRODUCTS),
    )
    for share in (10, 1):
        train, test = spread(splits.train, count / share), spread(splits.test, count / share)
        task = TASKS[chapter](train, spread(splits.validation, count / 10))
        if variant.recipe:
            epoch, finished = epoch_of(task, variant)
            if share == 10:
                with counter:  # and a warm-up
                    epoch()
            times.append(best(epoch, 1 if is_encoder or chapter in ("ket", "absa") else 2))
            model = finished()
        else:
            model = task.solve(variant)
            times.append(seconds(lambda task=task: task.solve(variant)))
        predicting = seconds(lambda task=task, m=model, test=test: task.predict(m, test))
        sizes.append(len(train))
        memory.append(peak_gb())
        model = epoch = finished = task = None
    row = {"Model": f"`{name}`", "Data": f"`{dataset}`", "Examples": sizes[1]}
    row |= {"s": times[1], "GB": memory[1], "s at a tenth": times[0], "GB at a tenth": memory[0]}
    row["Predicted a second"] = len(test) / predicting
    if variant.recipe:
        flops = counter.get_total_flops() * sizes[1] / sizes[0]
        row["Times the floor"] = times[1] * peaks[variant.recipe.mixed_precision] / flops
    return row


def rows():
    peaks = [peak_flops(kind) for kind in (torch.float32, reduced_precision(DEVICE))]
    yield "peaks", {"float32, GFLOP/s": peaks[0] / 1e9, "16 bits, GFLOP/s": peaks[1] / 1e9}
    for (chapter, dataset), names in MODELS.items():
        for name in names.split():
            yield "models", apart(measure, chapter, dataset, name, peaks)
