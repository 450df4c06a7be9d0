"""AOBERT against three padded float32 passes, on `mosi-aligned-small`'s word-aligned utterances.

The plain way's steps all have one shape, so a few are timed and scaled.
"""

from dataclasses import replace

import torch
import torch.nn.functional as F

from benchmarks.measuring import DEVICE, ON_CPU, best, epoch_of, peak_gb, ratios, seconds, wait
from msa_lib.data.datasets import load_dataset
from msa_lib.data.multimodal.utterances import joined
from msa_lib.data.pretrained import load_network
from msa_lib.papers.aobert.task import PieceTask
from msa_lib.papers.aobert.variants import VARIANTS

VARIANT = VARIANTS["aobert"]
LENGTH, PLAIN_STEPS = 40, 1 if ON_CPU else 10


def plain_times(count):
    bert = load_network(VARIANT.settings.encoder, for_masked_words=True).to(DEVICE).train()
    optimiser = torch.optim.AdamW(bert.parameters(), 1e-5, fused=True)
    projections = [torch.nn.Linear(n, bert.config.hidden_size).to(DEVICE) for n in (47, 74)]

    def inputs(ids):
        text = bert.get_input_embeddings()(ids)
        others = [W(text.new_ones(*ids.shape, W.in_features)) for W in projections]
        return [text, *(torch.cat([text, x], dim=1) for x in others)]

    def step(ids):
        logits = [bert(inputs_embeds=x).logits for x in inputs(ids)]
        sum(F.cross_entropy(y[:, :LENGTH].flatten(0, 1), ids.flatten()) for y in logits).backward()
        optimiser.step()
        optimiser.zero_grad()

    @torch.no_grad()
    def predict(ids):
        return [bert.eval().base_model(inputs_embeds=x)[0][:, 0].cpu() for x in inputs(ids)]

    batches = torch.randint(999, 9999, (PLAIN_STEPS, VARIANT.recipe.batch_size, LENGTH)).to(DEVICE)
    step(batches[0, :2])  # warm up
    scale = count / batches[..., 0].numel()
    return [scale * seconds(lambda f=f: list(map(f, batches))) for f in (step, predict)]


def rows():
    splits = load_dataset("mosi-aligned-small")
    task = PieceTask(joined(list(splits.by_name().values())), splits.validation)
    epoch, finished = epoch_of(task, VARIANT)
    training, work = best(epoch, 2), f"an epoch of {len(task.train)} utterances"
    yield wait(f"`aobert` on BERT-base: {work}", (training, peak_gb()))
    predicting = seconds(lambda: task.predict(finished(), replace(task.train)))
    plain = plain_times(len(task.train))
    yield from ratios(f"`aobert`: {work}", training, plain=plain[0])
    yield from ratios("`aobert`: predicting them", predicting, plain=plain[1])
