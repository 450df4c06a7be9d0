"""Labelling each utterance of a video. A model's parts are fits of their own, made once."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from msa_lib.data.multimodal.steps import Steps, carry_vectors, vectors_fingerprint
from msa_lib.data.multimodal.utterances import MODALITIES, Utterances
from msa_lib.models.bclstm.pipeline import Pipeline
from msa_lib.models.bclstm.settings import PipelineSettings
from msa_lib.models.scaling import Scaler
from msa_lib.papers.goal import Goal
from msa_lib.training.grid import fit_one
from msa_lib.training.predicting import probabilities
from msa_lib.training.recipe import Recipe
from msa_lib.training.task import Lesson, Task, Variant


def extractor_recipe(n_train: int) -> Recipe:
    return Recipe("rmsprop", clip=None).stretched_for(n_train)


class VideoTask(Task):
    chapter = "bclstm"

    def __init__(self, train: Utterances, validation: Utterances, device: torch.device) -> None:
        super().__init__(train, validation)
        self.train, self.validation, self.device = train, validation, device
        self.goal = Goal.in_classes(train)
        self.labels = self.goal.classes
        self.gold = [self.goal.targets(split) for split in (train, validation)]

    def shapes(self, settings: PipelineSettings) -> dict[str, Any]:
        given = [MODALITIES[m] for m in settings.modalities if m not in settings.trained]
        one = self.train.take(np.array([0]))
        shapes: dict[str, Any] = {name: one.per_utterance(name).shape[1] for name in given}
        if "t" in settings.trained:
            shapes["words"] = Steps.of(self.train, "text", settings.vectors).table.shape[1]
        if "v" in settings.trained:
            shapes["faces"] = list(np.asarray(one.faces).shape[1:])
        return shapes

    def build(self, variant: Variant) -> nn.Module:
        settings = variant.settings
        return variant.architecture(self.shapes(settings), len(self.labels), settings)

    def part(self, variant: Variant, settings: PipelineSettings, seed: int) -> nn.Module:
        recipe = variant.recipe
        if settings.kind == "extractor":
            recipe = extractor_recipe(len(self.train))
        part = Variant(variant.architecture, settings, recipe)
        name = f"{settings.kind}-{settings.modalities}"
        return fit_one(self, name, part, seed, self.device).model()

    def _on_its_parts(self, variant: Variant, seed: int) -> Pipeline:
        """With all that is under its own network fitted."""
        model = self.seeded_model(variant, seed)
        assert isinstance(model, Pipeline)
        for name, part in list(model.parts.items()):
            if isinstance(part, Scaler):
                part.fit(self.train.per_utterance(name))
            elif isinstance(part, Pipeline):
                model.parts[name] = self.part(variant, part.settings, seed)
        return model.to(self.device)

    def _with_svm(self, model: Pipeline, inputs: list[np.ndarray]) -> Pipeline:
        model.fit_svm(model.features(self.train, inputs[0]), self.gold[0])
        model.calibrate(model.features(self.validation, inputs[1]), self.gold[1])
        return model

    def solve(self, variant: Variant, seed: int = 0) -> nn.Module:
        model = self._on_its_parts(variant, seed)
        return self._with_svm(model, [model.inputs(self.train), model.inputs(self.validation)])

    def lesson(self, variant: Variant, seed: int) -> Lesson:
        model, splits = self._on_its_parts(variant, seed), (self.train, self.validation)
        inputs = [model.inputs(split) for split in splits]
        train, validation = map(model.batcher, splits, inputs, self.gold)

        def validate(network: nn.Module) -> dict[str, float]:
            return self.validation_metrics(probabilities(network, validation, len(self.labels)))

        assert model.network
        return Lesson(model.network, train, validate, lambda _: self._with_svm(model, inputs))

    def validation_metrics(self, outputs: np.ndarray) -> dict[str, float]:
        """As in the authors' code, the loss decides."""
        known = np.flatnonzero(self.gold[1] >= 0)
        bits = np.log2(outputs[known, self.gold[1][known]].clip(min=1e-12)).sum()
        metrics = self.goal.validation(self.validation, outputs, "accuracy")
        return metrics | {"score": float(bits) / max(len(known), 1)}

    def predict(self, model: nn.Module, examples: Utterances) -> np.ndarray:
        assert isinstance(model, Pipeline)
        return model.probabilities(examples)

    def extras(self, variant: Variant) -> dict[str, Any]:
        return {"goal": asdict(self.goal), "shapes": self.shapes(variant.settings)}

    def carry(self, variant: Variant, folder: Path) -> None:
        carry_vectors(variant.settings.vectors if "t" in variant.settings.trained else None, folder)

    def other_inputs(self, variant: Variant) -> list[str]:
        settings = variant.settings
        return vectors_fingerprint(settings.vectors) if "t" in settings.trained else []
