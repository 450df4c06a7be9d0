"""RNTN on SST against tree-by-tree torch. Both have the library's optimiser."""

import numpy as np
import torch

from benchmarks import plain_trees
from benchmarks.measuring import DEVICE, best, epoch_of, ratios, seconds
from msa_lib.data.datasets import load_dataset
from msa_lib.papers.rntn.task import TreeTask
from msa_lib.papers.rntn.variants import VARIANTS
from msa_lib.training.batching import shuffled_batches
from msa_lib.training.loop import Trainer

VARIANT = VARIANTS["rntn"]


def rows():
    splits = load_dataset("sst")
    task, trees = TreeTask(splits.train, splits.validation), plain_trees.nested(splits.train)
    word_ids = torch.from_numpy(task.train.word_ids).to(DEVICE)
    plain = Trainer(task.seeded_model(VARIANT, 0), VARIANT.recipe, DEVICE)

    def plain_epoch():
        rng = np.random.default_rng(0)
        for batch in shuffled_batches(len(trees), VARIANT.recipe.batch_size, rng):
            plain_trees.batch_loss(plain.model, [trees[i] for i in batch], word_ids).backward()
            plain.optimiser.step()
            plain.optimiser.zero_grad()

    @torch.no_grad()
    def plain_predictions():
        return [plain_trees.tree_logits(plain.model, tree, word_ids)[0].cpu() for tree in trees]

    ours = best(epoch_of(task, VARIANT)[0])
    yield from ratios("`rntn`: an epoch of `sst`", ours, plain=seconds(plain_epoch))
    ours = best(lambda: task.predict(plain.model, splits.train))
    yield from ratios("`rntn`: predicting it", ours, plain=seconds(plain_predictions))
