"""MCTN against its padded, step-by-step form; and it and its baselines against MMSA's.

The data is `mosi-poria`'s words, with each utterance's audio and video spread over them.
"""

import json
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F

from benchmarks import peers, plain_mctn
from benchmarks.measuring import DEVICE, best, epoch_of, ratios
from msa_lib.data.datasets import load_dataset
from msa_lib.models.mctn.mctn import MCTN
from msa_lib.papers.mctn.task import StreamTask
from msa_lib.papers.mctn.variants import VARIANTS
from tests.helpers import word_aligned

VARIANT = VARIANTS["mctn"]
WIDTH, STEPS = 300, 20


def scaled_streams(task):
    batch = task.batcher(VARIANT).batch(np.arange(len(task.train)))
    model = task.seeded_model(VARIANT, 0)
    return {m: model.stream(batch, m) for m in "tav"}, batch.labels


def plain_times(task):
    model, (streams, y) = (
        MCTN(dict.fromkeys("tav", WIDTH), 1, VARIANT.settings),
        scaled_streams(task),
    )
    padded = {
        m: F.pad(x, (0, WIDTH - x.shape[2], 0, STEPS - x.shape[1])).to(DEVICE)
        for m, (x, _) in streams.items()
    }
    optimiser, y = torch.optim.Adam(model.to(DEVICE).parameters(), fused=True), y.to(DEVICE)
    batches = torch.randperm(len(y)).to(DEVICE).split(VARIANT.recipe.batch_size)

    def epoch():
        for rows in batches:
            plain_mctn.loss(
                model, {m: (x[rows], None) for m, x in padded.items()}, y[rows]
            ).backward()
            optimiser.step()
            optimiser.zero_grad()

    @torch.no_grad()
    def predictions():
        for rows in batches:
            E = plain_mctn.encode(model.encoder, padded["t"][rows], None)
            joint = plain_mctn.encode(model.second_encoder, E, None)
            plain_mctn.predict(model.predictor, joint, None).cpu()

    return best(epoch), best(predictions)


def mmsa_sizes():
    ours, common = VARIANTS["tfn"].settings, {"batch_size": VARIANT.recipe.batch_size}
    each, layer = list(ours.sizes.values()), {"drop": ours.dropout, "shapes": ours.hidden}
    layers = dict.fromkeys(["NN1Config", "NN2Config", "gamma1Config", "gamma2Config"], layer)
    sizes = {
        "mctn": {"hid_dim": VARIANT.settings.d, "output_dim": WIDTH},
        "ef_lstm": {"hidden_dims": sum(each), "num_layers": 1},
        "tfn": {"hidden_dims": each, "text_out": ours.text_size, "post_fusion_dim": ours.hidden},
        "lmf": {"hidden_dims": each, "rank": ours.rank},
        "mfn": {"hidden_dims": each, "memsize": ours.hidden, "outConfig": layer, **layers},
    }
    return {name: own | common for name, own in sizes.items()}


def mmsa_times(task):
    """Its files have every utterance padded to 50 steps."""
    streams, y = scaled_streams(task)
    arrays = {name: streams[name[0]].x.numpy() for name in ("text", "audio", "vision")}

    def write_job(folder):
        lengths = streams["t"].mask.sum(dim=1).numpy()
        np.savez(folder / "job.npz", regression_labels=y.numpy(), lengths=lengths, **arrays)
        (folder / "sizes.json").write_text(json.dumps(mmsa_sizes()))

    return peers.run("mmsa", write_job)


def rows():
    splits = word_aligned(load_dataset("mosi-poria"))
    task = StreamTask(splits.train, splits.validation)
    mmsa, plain = mmsa_times(task), plain_times(task)
    for theirs in mmsa_sizes():
        name = theirs.replace("_", "-")
        epoch, finished = epoch_of(task, VARIANTS[name])
        training, model = best(epoch), finished()
        # A copy of the data is new to the task, which then looks its words up again.
        predicting = best(lambda model=model: task.predict(model, replace(task.train)))
        for k, (work, ours) in enumerate({"epoch": training, "predicting": predicting}.items()):
            rivals = ({"plain": plain[k]} if name == "mctn" else {}) | {
                "MMSA": mmsa[f"{theirs} {work}"]
            }
            label = ("an epoch of `mosi-poria`", "predicting it")[k]
            yield from ratios(f"`{name}`: {label}", ours, **rivals)
