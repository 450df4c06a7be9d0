"""Labelling each aspect of a sentence: fitting and running the chapter's models."""

import uuid
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from msa_lib.data import english_files, pretrained
from msa_lib.data.aspects import POLARITIES, Aspects
from msa_lib.data.pretrained import TextCoder
from msa_lib.models.absa.bag import ContextBag
from msa_lib.models.absa.batches import SpanBatcher, WordBatcher
from msa_lib.models.absa.mlp import EncoderMLP
from msa_lib.models.absa.tree_models import TreeSettings
from msa_lib.models.encoder import wrap
from msa_lib.papers.absa.induction import Inducer
from msa_lib.papers.absa.inputs import (
    GIVEN_TREES,
    INDUCED_TREES,
    TreeMaker,
    make_batcher,
)
from msa_lib.papers.goal import Goal
from msa_lib.training.fingerprint import fit_key
from msa_lib.training.grid import fit_one
from msa_lib.training.predicting import probabilities
from msa_lib.training.task import Task, Variant


def goal_of(train: Aspects) -> Goal:
    """The benchmarks' models have all three polarities, even where training lacks one."""
    return Goal(list(POLARITIES)) if train.classes == POLARITIES else Goal.in_classes(train)


def _encoder_name(settings: Any) -> str | None:
    return getattr(settings, "encoder", None)


class AspectTask(Task):
    """`teachers` has the variants "roberta-mlp" and "bert-mlp": trees are induced from their
    encoders, as pretrained and as fine-tuned with seed 0.
    """

    chapter = "absa"

    def __init__(
        self,
        train: Aspects,
        validation: Aspects,
        teachers: Mapping[str, Variant],
        device: torch.device,
        fast_induction: bool = True,
    ) -> None:
        super().__init__(train, validation)
        self.goal, self.validation = goal_of(train), validation
        self.train = train.with_labels(self.goal.targets(train), self.goal.classes)
        self.teachers, self.device, self.fast_induction = teachers, device, fast_induction
        self._batchers: dict[tuple[Any, str], SpanBatcher | WordBatcher] = {}

    def build(self, variant: Variant) -> nn.Module:
        name = _encoder_name(variant.settings)
        encoder = wrap(pretrained.load_network(name)) if name else None
        return variant.architecture(encoder, variant.settings, self.goal.width)

    def batcher(self, variant: Variant) -> SpanBatcher | WordBatcher:
        return self._batcher(variant.settings, self.train)

    def validation_metrics(self, outputs: np.ndarray) -> dict[str, float]:
        return self.goal.validation(self.validation, outputs, "accuracy", "macro_f1")

    def predict(self, model: nn.Module, examples: Aspects) -> np.ndarray:
        """An encoder runs in the reduced precision that it was trained in."""
        if isinstance(model, ContextBag):
            return model.probabilities(model.features(examples))
        batcher = self._batcher(model.settings, examples)
        return probabilities(model, batcher, self.goal.width, reduced=bool(model.encoder))

    def solve(self, variant: Variant, seed: int = 0) -> nn.Module:
        from sklearn.linear_model import LogisticRegression  # slow to import

        model = ContextBag(None, variant.settings, self.goal.width)
        learner = LogisticRegression(alpha=1 / variant.settings.strength, max_iter=1000)
        model.fit(learner, model.features(self.train), self.train.labels)
        return model

    def extras(self, variant: Variant) -> dict[str, Any]:
        name = _encoder_name(variant.settings)
        return {"goal": asdict(self.goal), "coder": asdict(TextCoder.of(name)) if name else None}

    def other_inputs(self, variant: Variant) -> list[str]:
        settings, name = variant.settings, _encoder_name(variant.settings)
        inputs = [pretrained.fingerprint(name)] if name else []
        if isinstance(settings, TreeSettings) and settings.trees in INDUCED_TREES:
            teacher = fit_key(self, self._teacher(settings.trees), 0, self.device)
            # A teacher that cannot be cached must not be matched with an earlier one.
            inputs += [teacher or uuid.uuid4().hex, str(self.fast_induction)]
        return inputs

    def carry(self, variant: Variant, folder: Path) -> None:
        if isinstance(settings := variant.settings, TreeSettings):
            reads_glove = not settings.encoder and settings.vectors == "glove"
            if reads_glove or settings.trees == "parser":
                english_files.carry_in(folder)

    def tree_maker(self, trees: str) -> TreeMaker:
        return GIVEN_TREES[trees] if trees in GIVEN_TREES else self.inducer(trees).trees

    def inducer(self, trees: str) -> Inducer:
        teacher = self._teacher(trees)
        if trees.startswith("ft-"):
            model = fit_one(self, trees, teacher, 0, self.device).model()
        else:
            model = self.build(teacher).to(self.device)
        assert isinstance(model, EncoderMLP)
        return Inducer(model.encoder, TextCoder.of(teacher.settings.encoder), self.fast_induction)

    def _teacher(self, trees: str) -> Variant:
        return self.teachers[f"{trees.removeprefix('ft-')}-mlp"]

    def _batcher(self, settings: Any, aspects: Aspects) -> SpanBatcher | WordBatcher:
        key = settings, aspects.fingerprint()
        if key not in self._batchers:
            self._batchers = {k: v for k, v in self._batchers.items() if k[0] == settings}
            name = _encoder_name(settings)
            coder = TextCoder.of(name) if name else None
            self._batchers[key] = make_batcher(aspects, settings, coder, self.tree_maker)
        return self._batchers[key]
