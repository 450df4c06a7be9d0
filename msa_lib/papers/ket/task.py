"""Labelling each turn of a dialogue: fitting and running the chapter's models."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from torch import nn

from msa_lib.data import pretrained
from msa_lib.data.dialogues import NO_EMOTION, Dialogues
from msa_lib.data.knowledge import affectiveness
from msa_lib.data.pretrained import TextCoder
from msa_lib.data.vocabulary import label_ids
from msa_lib.evaluation.metrics import Groups, Measure, f1
from msa_lib.models.encoder import wrap
from msa_lib.models.ket.bag import TurnBag
from msa_lib.models.ket.batches import (
    TurnBatcher,
    WindowBatcher,
    example_weights,
    make_batcher,
)
from msa_lib.models.ket.graph import Graph, build_graph
from msa_lib.models.ket.ket import KETSettings
from msa_lib.models.ket.pretrained import EncoderSettings
from msa_lib.papers.goal import Goal
from msa_lib.papers.ket.knowledge import Knowledge, start_vectors, vocabulary_of
from msa_lib.training.predicting import probabilities
from msa_lib.training.task import Task, Variant


@dataclass(frozen=True)
class EmotionGoal(Goal):
    def measures(
        self, examples: Any, answers: np.ndarray, only: Any = slice(None)
    ) -> dict[str, Measure]:
        """`own_f1` is the F1 that this data set is scored by."""
        found = super().measures(examples, answers, only)
        return found if self.is_scored else found | {"own_f1": found[examples.metric]}

    def class_measures(
        self, gold: np.ndarray, answers: np.ndarray, groups: Groups, names: Sequence[str]
    ) -> dict[str, Measure]:
        emotions = [index for index, name in enumerate(names) if name not in NO_EMOTION]
        micro = f1(gold, answers, groups, "micro", emotions or range(len(names)))
        return super().class_measures(gold, answers, groups, names) | {"micro_f1_emotions": micro}


class DialogueTask(Task):
    chapter = "ket"

    def __init__(self, train: Dialogues, validation: Dialogues, knowledge: Knowledge) -> None:
        super().__init__(train, validation)
        self.goal, self.vocabulary = EmotionGoal.in_classes(train), vocabulary_of(train)
        self.labels, self.validation, self.knowledge = self.goal.classes, validation, knowledge
        bands = (self.labels[k] for k in self.goal.targets(train))
        self.train = train.with_labels(bands) if self.goal.is_scored else train
        self.affect = affectiveness(self.vocabulary.words, knowledge.norms)
        self.vectors = cache(partial(start_vectors, self.vocabulary))
        self._batcher = lru_cache(maxsize=3)(self._make_batcher)  # one for each split

    def graph(self, settings: KETSettings) -> Graph:
        return build_graph(
            self.knowledge.links,
            self.affect,
            self.vocabulary,
            settings.graph_share,
            settings.shuffled,
        )

    def build(self, variant: Variant) -> nn.Module:
        settings = variant.settings
        if variant.architecture is TurnBag:
            parts: list[Any] = []
        elif isinstance(settings, EncoderSettings):
            parts = [wrap(pretrained.load_network(settings.encoder))]
        else:
            parts = [self.vectors(settings.vectors, settings.d)]
            parts += [self.graph(settings)] if isinstance(settings, KETSettings) else []
        return variant.architecture(*parts, len(self.labels), settings)

    def solve(self, variant: Variant, seed: int = 0) -> nn.Module:
        from sklearn.linear_model import LogisticRegression  # slow to import

        model, settings = TurnBag(len(self.labels), variant.settings), variant.settings
        gold = label_ids(self.train.label_names, self.labels)
        learner = LogisticRegression(alpha=1 / settings.strength, max_iter=1000, tol=1e-3)
        model.fit(
            learner, model.features(self.train), gold, example_weights(gold, settings.balance)
        )
        return model

    def batcher(self, variant: Variant) -> TurnBatcher | WindowBatcher:
        return self._batcher(variant.settings, self.train)

    def validation_metrics(self, outputs: np.ndarray) -> dict[str, float]:
        return self.goal.validation(self.validation, outputs, "own_f1")

    def predict(self, model: nn.Module, examples: Dialogues) -> np.ndarray:
        """(examples, labels). Only a pretrained encoder runs in reduced precision."""
        if isinstance(model, TurnBag):
            return model.probabilities(model.features(examples))
        batcher = self._batcher(model.settings, examples)
        return probabilities(model, batcher, len(self.labels), reduced=hasattr(model, "encoder"))

    def extras(self, variant: Variant) -> dict[str, Any]:
        if isinstance(variant.settings, EncoderSettings):
            return {
                "goal": asdict(self.goal),
                "coder": asdict(TextCoder.of(variant.settings.encoder)),
            }
        return {"goal": asdict(self.goal), "vocabulary": self.vocabulary.words}

    def other_inputs(self, variant: Variant) -> list[str]:
        settings = variant.settings
        if isinstance(settings, EncoderSettings):
            return [pretrained.fingerprint(settings.encoder)]
        return [self.knowledge.fingerprint] if isinstance(settings, KETSettings) else []

    def _make_batcher(self, settings: Any, dialogues: Dialogues) -> TurnBatcher | WindowBatcher:
        is_encoder = isinstance(settings, EncoderSettings)
        reader = TextCoder.of(settings.encoder) if is_encoder else self.vocabulary
        return make_batcher(dialogues, settings, reader, self.labels)
