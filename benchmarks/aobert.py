"""An epoch of AOBERT against three padded fp32 passes: `python -m benchmarks.aobert`.

Both read the word-aligned utterances of `mosi-aligned-small`. The plain way's steps all have one
shape, so a few are timed and scaled.
"""

import resource

import torch
import torch.nn.functional as F

from benchmarks.rntn import seconds
from msa_lib.data.datasets import load_dataset
from msa_lib.data.multimodal.utterances import joined
from msa_lib.data.pretrained import load_network
from msa_lib.evaluation.records import hardware
from msa_lib.papers.aobert.task import PieceTask
from msa_lib.papers.aobert.variants import VARIANTS
from msa_lib.training.loop import Trainer

VARIANT = VARIANTS["aobert"]
LENGTH, PLAIN_STEPS = 40, 2


def our_epoch(task):
    trainer = Trainer(task.seeded_model(VARIANT, 0), VARIANT.recipe, torch.device("cpu"))
    batcher = task.batcher(VARIANT)
    trainer.train_epoch(batcher, 0, 0)  # warm up
    return seconds(lambda: trainer.train_epoch(batcher, 0, 1))


def plain_epoch(task):
    bert, rows = (
        load_network(VARIANT.settings.encoder, for_masked_words=True).train(),
        VARIANT.recipe.batch_size,
    )
    optimiser, ids = (
        torch.optim.AdamW(bert.parameters(), 1e-5, fused=True),
        torch.randint(999, 9999, (rows, LENGTH)),
    )
    projections = [torch.nn.Linear(n, bert.config.hidden_size) for n in (47, 74)]

    def step():
        text = bert.get_input_embeddings()(ids)
        others = [W(torch.randn(rows, LENGTH, W.in_features)) for W in projections]
        inputs = [text, *(torch.cat([text, x], dim=1) for x in others)]
        logits = [bert(inputs_embeds=x).logits for x in inputs]
        sum(F.cross_entropy(y[:, :LENGTH].flatten(0, 1), ids.flatten()) for y in logits).backward()
        optimiser.step()
        optimiser.zero_grad()

    step()  # warm up
    return (
        seconds(lambda: [step() for _ in range(PLAIN_STEPS)]) * len(task.train) / rows / PLAIN_STEPS
    )


if __name__ == "__main__":
    splits = load_dataset("mosi-aligned-small")
    task = PieceTask(joined(list(splits.by_name().values())), splits.validation)
    ours, memory = our_epoch(task), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    plain = plain_epoch(task)
    print(hardware(), "torch", torch.__version__)
    print(f"{ours:.1f} s, {memory:.1f} GB; plain: {plain:.0f} s; {plain / ours:.1f}x")
