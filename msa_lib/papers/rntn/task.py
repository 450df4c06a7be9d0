"""Labelling every node of a tree: fitting and running the paper's models."""

from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from msa_lib.data import english_files
from msa_lib.data.forest import NEUTRAL, SENTIMENTS, Forest
from msa_lib.data.vocabulary import Vocabulary
from msa_lib.evaluation.metrics import Groups, Measure, accuracy
from msa_lib.models.rntn.bags import BagOfWords, BagSettings, pair_codes
from msa_lib.models.rntn.levels import TreeBatcher
from msa_lib.papers.goal import Goal
from msa_lib.training.device import to_device
from msa_lib.training.task import Task, Variant

NODES_PER_BATCH = 8_000  # when predicting


@torch.no_grad()
def node_probabilities(model: nn.Module, trees: TreeBatcher) -> np.ndarray:
    """(nodes, classes), in the forest's order."""
    model.eval()
    forest, probabilities = trees.forest, []
    cuts = np.flatnonzero(np.diff(forest.roots // NODES_PER_BATCH)) + 1
    if isinstance(model, BagOfWords):
        return model.probabilities(model.counts(forest, trees.word_ids))
    device = next(model.parameters()).device
    for indices in filter(len, np.split(np.arange(len(forest)), cuts)):
        batch = to_device(trees.batch(indices), device)
        probabilities.append(model(batch).float().softmax(dim=1)[batch.position].cpu().numpy())
    return np.concatenate(probabilities)


def leans_positive(probabilities: np.ndarray) -> np.ndarray:
    """The two-class answer of a five-class model: the side with more probability."""
    return probabilities[:, NEUTRAL + 1 :].sum(axis=1) > probabilities[:, :NEUTRAL].sum(axis=1)


def table_measures(forest: Forest, fine: np.ndarray, positive: np.ndarray) -> dict[str, Measure]:
    """The four columns of the paper's Table 1. The binary ones leave out neutral nodes."""
    gold, groups, roots = forest.labels, Groups(forest.tree_of, len(forest)), forest.roots
    polar, polar_roots = np.flatnonzero(gold != NEUTRAL), roots[gold[roots] != NEUTRAL]
    return {
        "acc5_all": accuracy(gold, fine, groups),
        "acc5_root": accuracy(gold[roots], fine[roots], groups[roots]),
        "acc2_all": accuracy(gold[polar] > NEUTRAL, positive[polar], groups[polar]),
        "acc2_root": accuracy(
            gold[polar_roots] > NEUTRAL, positive[polar_roots], groups[polar_roots]
        ),
    }


class TreeTask(Task):
    chapter = "rntn"

    def __init__(self, train: Forest, validation: Forest) -> None:
        super().__init__(train, validation)
        self.vocabulary = Vocabulary.of(train.words)
        self.goal = Goal(list(SENTIMENTS)) if train.is_treebank else Goal.in_classes(train)
        if not train.is_treebank:  # a phrase takes its sentence's label, for want of its own
            labels = self.goal.targets(train)[train.tree_of]
            train = replace(train, labels=labels, classes=tuple(self.goal.classes))
        self.train = TreeBatcher(train, self.vocabulary)
        self.validation = TreeBatcher(validation, self.vocabulary)

    def build(self, variant: Variant) -> nn.Module:
        model = variant.architecture(len(self.vocabulary), variant.settings, self.goal.width)
        if isinstance(model, BagOfWords) and model.settings.bigrams:
            model.use_pairs(self._pairs)
        return model

    def batcher(self, variant: Variant) -> TreeBatcher:
        return self.train

    def validation_metrics(self, outputs: np.ndarray) -> dict[str, float]:
        """The score is the mean of the four accuracies: 1,101 roots alone are too noisy a guide."""
        forest = self.validation.forest
        if not forest.is_treebank:
            return self.goal.validation(forest, outputs[forest.roots], "accuracy", "macro_f1")
        measures = table_measures(forest, outputs.argmax(axis=1), leans_positive(outputs))
        metrics = {name: m.value for name, m in measures.items() if np.isfinite(m.value)}
        return metrics | {"score": float(np.mean(list(metrics.values())))}

    def predict(self, model: nn.Module, examples: Forest) -> np.ndarray:
        if examples is self.validation.forest:
            return node_probabilities(model, self.validation)
        return node_probabilities(model, TreeBatcher(examples, self.vocabulary))

    def extras(self, variant: Variant) -> dict[str, Any]:
        return {"vocabulary": self.vocabulary.words, "goal": asdict(self.goal)}

    def carry(self, variant: Variant, folder: Path) -> None:
        """The parser, if it is here. A model that was trained on trees does not fetch it."""
        if english_files.at_hand():
            english_files.carry_in(folder)

    def solve(self, variant: Variant, seed: int = 0) -> nn.Module:
        model, settings, forest = self.build(variant), variant.settings, self.train.forest
        assert isinstance(model, BagOfWords)
        if settings.examples == "sentences":
            nodes, weights = forest.roots, np.ones(len(forest))
        else:
            nodes, repeats = self._distinct_nodes
            weights = repeats if settings.examples == "nodes" else np.ones(len(nodes))
        counts, labels = model.counts(forest, self.train.word_ids)[nodes], forest.labels[nodes]
        weights = weights * forest.lengths[nodes] ** float(settings.length_power)
        model.fit(_learner(settings), counts, labels, weights)
        return model

    @cached_property
    def _distinct_nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """One node for each distinct phrase and label, and how often it occurs."""
        forest = self.train.forest
        keys = forest.phrase_ids({}) * self.goal.width + forest.labels
        _, nodes, repeats = np.unique(keys, return_index=True, return_counts=True)
        return nodes, repeats

    @cached_property
    def _pairs(self) -> np.ndarray:
        forest = self.train.forest
        codes = pair_codes(self.train.word_ids, len(self.vocabulary))
        return np.unique(np.delete(codes, forest.starts[forest.roots[1:]] - 1))  # none across trees


def _learner(settings: BagSettings) -> Any:
    from sklearn.naive_bayes import MultinomialNB  # slow to import, and predicting needs neither
    from sklearn.svm import LinearSVC

    if settings.learner == "svm":
        return LinearSVC(C=settings.strength, dual=True, tol=0.05, max_iter=10_000, random_state=0)
    return MultinomialNB(alpha=settings.strength)
