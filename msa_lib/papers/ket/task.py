"""Labelling each turn of a dialogue: fitting and running the chapter's models."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from torch import nn

from msa_lib.data import english, pretrained
from msa_lib.data.dialogues import NO_EMOTION, Dialogues
from msa_lib.data.knowledge import affectiveness
from msa_lib.data.pretrained import TextCoder
from msa_lib.data.vocabulary import label_ids
from msa_lib.evaluation.metrics import Groups, Measure, accuracy, f1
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
from msa_lib.papers.ket.knowledge import Knowledge, start_vectors, vocabulary_of
from msa_lib.training.predicting import probabilities
from msa_lib.training.task import Task, Variant


def table_measures(
    dialogues: Dialogues, predicted: np.ndarray, labels: Sequence[str], only: Any = slice(None)
) -> dict[str, Measure]:
    """`predicted` indexes `labels`. `own_f1` is the F1 that this data set is scored by."""
    names = [*labels, *sorted(set(dialogues.label_names) - set(labels))]
    groups = Groups(dialogues.dialogue_of, len(dialogues.dialogues))
    scored = label_ids(dialogues.label_names, names)[only], predicted[only], groups[only]
    emotions = [index for index, name in enumerate(names) if name not in NO_EMOTION]
    measures = {
        "weighted_f1": f1(*scored, "weighted", range(len(names))),
        "micro_f1_emotions": f1(*scored, "micro", emotions or range(len(names))),
        "macro_f1": f1(*scored, "macro", range(len(names))),
        "accuracy": accuracy(*scored),
    }
    return measures | {"own_f1": measures[dialogues.metric]}


class DialogueTask(Task):
    chapter = "ket"

    def __init__(self, train: Dialogues, validation: Dialogues, knowledge: Knowledge) -> None:
        super().__init__(train, validation)
        self.train, self.validation, self.knowledge = train, validation, knowledge
        self.labels, self.vocabulary = sorted(set(train.label_names)), vocabulary_of(train)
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
        learner = LogisticRegression(C=settings.strength, max_iter=1000, tol=1e-3)
        model.fit(
            learner, model.features(self.train), gold, example_weights(gold, settings.balance)
        )
        return model

    def batcher(self, variant: Variant) -> TurnBatcher | WindowBatcher:
        return self._batcher(variant.settings, self.train)

    def validation_metrics(self, outputs: np.ndarray) -> dict[str, float]:
        measures = table_measures(self.validation, outputs.argmax(axis=1), self.labels)
        score = measures.pop("own_f1").value
        return {name: measure.value for name, measure in measures.items()} | {"score": score}

    def predict(self, model: nn.Module, examples: Dialogues) -> np.ndarray:
        """(examples, labels). Only a pretrained encoder runs in reduced precision."""
        if isinstance(model, TurnBag):
            return model.probabilities(model.features(examples))
        batcher = self._batcher(model.settings, examples)
        return probabilities(model, batcher, len(self.labels), reduced=hasattr(model, "encoder"))

    def extras(self, variant: Variant) -> dict[str, Any]:
        if isinstance(variant.settings, EncoderSettings):
            return {"labels": self.labels, "coder": asdict(TextCoder.of(variant.settings.encoder))}
        return {"labels": self.labels, "vocabulary": self.vocabulary.words}

    def other_inputs(self, variant: Variant) -> list[str]:
        settings = variant.settings
        if isinstance(settings, EncoderSettings):
            return [pretrained.fingerprint(settings.encoder)]
        inputs = [self.knowledge.fingerprint] if isinstance(settings, KETSettings) else []
        return inputs + english.installed_version()

    def _make_batcher(self, settings: Any, dialogues: Dialogues) -> TurnBatcher | WindowBatcher:
        is_encoder = isinstance(settings, EncoderSettings)
        reader = TextCoder.of(settings.encoder) if is_encoder else self.vocabulary
        return make_batcher(dialogues, settings, reader, self.labels)
