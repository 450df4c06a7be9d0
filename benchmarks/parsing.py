"""What RNTN loses on plain text, against the treebank's own trees.

python -m benchmarks.parsing [SPLIT] [SEEDS]
"""

import sys

import numpy as np

from msa_lib.data.datasets import load_dataset
from msa_lib.data.forest import NEUTRAL
from msa_lib.data.sentences import parse_sentences
from msa_lib.evaluation.intervals import estimate
from msa_lib.evaluation.metrics import Groups, accuracy
from msa_lib.papers.rntn.task import TreeTask, leans_positive
from msa_lib.papers.rntn.variants import VARIANTS
from msa_lib.training.device import choose_device
from msa_lib.training.grid import fit_grid


def root_measures(roots, gold):
    groups, polar = Groups(np.arange(len(gold)), len(gold)), gold != NEUTRAL
    return {
        "acc2_root": accuracy(gold[polar] > NEUTRAL, leans_positive(roots)[polar], groups[polar]),
        "acc5_root": accuracy(gold, roots.argmax(axis=1), groups),
    }


def main(split="test", seeds=5):
    splits = load_dataset("sst")
    trees, task = splits.by_name()[split], TreeTask(splits.train, splits.validation)
    parsed = parse_sentences(trees.texts)  # the words are split afresh too
    fits = fit_grid(task, {"rntn": VARIANTS["rntn"]}, int(seeds), choose_device("cpu"))
    gold, ours = (
        [
            root_measures(
                task.predict(fit.model(), forest)[forest.roots], trees.labels[trees.roots]
            )
            for fit in fits
        ]
        for forest in (trees, parsed)
    )
    for metric in gold[0]:
        a, b = ([seed[metric] for seed in seeds] for seeds in (gold, ours))
        loss = estimate(a, b)
        print(
            f"{metric}: {estimate(a).value:.1f} on gold trees, {estimate(b).value:.1f} on parsed; "
            "lost {:.1f} [{:.1f}, {:.1f}]".format(loss.value, *loss.interval())
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
