"""Fitting and running the modern model, on any of the four kinds of data."""

from collections.abc import Callable
from dataclasses import asdict, replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from msa_lib.data import pretrained
from msa_lib.data.aspects import Aspects
from msa_lib.data.dialogues import Dialogues
from msa_lib.data.forest import SENTIMENTS, Forest
from msa_lib.data.multimodal.utterances import MODALITIES, Utterances
from msa_lib.data.pretrained import TextCoder
from msa_lib.data.splits import Examples
from msa_lib.evaluation.calibration import best_temperature
from msa_lib.models.encoder import BertEncoder, Tokens, is_bert_like, wrap
from msa_lib.models.layers import for_inference
from msa_lib.models.modern.batches import TargetBatcher
from msa_lib.models.modern.modern import Modern, ModernSettings
from msa_lib.models.modern.passages import passages_of, tree_passages
from msa_lib.models.scaling import Scaler
from msa_lib.models.word_bag import WordBag
from msa_lib.papers.goal import Goal
from msa_lib.papers.ket.task import EmotionGoal
from msa_lib.training.device import autocast, reduced_precision
from msa_lib.training.grid import fit_one
from msa_lib.training.predicting import outputs
from msa_lib.training.task import Lesson, Task, Variant

KINDS = {Forest: "trees", Aspects: "aspects", Dialogues: "dialogues", Utterances: "utterances"}


def goal_of(train: Examples) -> Goal:
    if isinstance(train, Forest) and train.is_treebank:
        return Goal(list(SENTIMENTS))
    return (EmotionGoal if isinstance(train, Dialogues) else Goal).of(train)


def features_of(examples: Any, settings: ModernSettings) -> dict[str, np.ndarray]:
    return {m: examples.per_utterance(MODALITIES[m]) for m in settings.modalities if m != "t"}


def make_batcher(
    examples: Examples, coder: TextCoder, settings: ModernSettings, labels: np.ndarray | None = None
) -> TargetBatcher:
    passages = passages_of(examples, coder, settings, is_bert_like(SimpleNamespace(**coder.config)))
    labels = np.zeros(len(examples)) if labels is None else labels
    return TargetBatcher(passages, labels, features_of(examples, settings))


def phrase_batcher(forest: Forest, coder: TextCoder, weight: float) -> TargetBatcher:
    """Every node is a target, in its sentence's one pass."""
    others = 2 * forest.lengths[forest.roots] - 2
    weights = (weight / others.clip(min=1))[forest.tree_of].astype(np.float32)
    weights[forest.roots] = 1
    passages = list(tree_passages(forest, coder, with_phrases=True))
    return TargetBatcher(passages, forest.labels.astype(np.int64), {}, weights)


class Related(NamedTuple):
    """A set to train on first, and how."""

    train: Examples
    validation: Examples
    variant: Variant


class TargetTask(Task):
    chapter = "modern"

    def __init__(
        self,
        train: Examples,
        validation: Examples,
        device: torch.device,
        related: Related | None = None,
    ) -> None:
        super().__init__(train, validation)
        self.train, self.validation, self.device = train, validation, device
        self.goal, self.related = goal_of(train), related
        self._batchers: dict[tuple[Any, ...], TargetBatcher] = {}

    def widths(self, settings: ModernSettings) -> dict[str, int]:
        one = self.train.take(np.array([0]))
        return {m: x.shape[1] for m, x in features_of(one, settings).items()}

    def build(self, variant: Variant) -> nn.Module:
        settings = variant.settings
        if variant.architecture is WordBag:
            return WordBag(self.goal.width, settings)
        encoder = wrap(pretrained.load_network(settings.encoder))
        return variant.architecture(encoder, self.widths(settings), self.goal.width, settings)

    def solve(self, variant: Variant, seed: int = 0) -> nn.Module:
        model = WordBag(self.goal.width, variant.settings)
        model.solve(self.train, self.goal.targets(self.train))
        return model

    def lesson(self, variant: Variant, seed: int) -> Lesson:
        start = self._related_model(variant) if variant.settings.first else None
        model = self.seeded_model(variant, seed).to(self.device)
        assert isinstance(model, Modern)
        if start:
            model.encoder.load_state_dict(start.encoder.state_dict())
        if self.goal.labels:
            model.head.start_at_prior(torch.from_numpy(self.goal.targets(self.train)))
        for letter, x in features_of(self.train, variant.settings).items():
            scaler = model.head.scalers[letter]
            assert isinstance(scaler, Scaler)
            scaler.fit(x)
        validation = self.batcher_for(model, self.validation)

        def logits(network: nn.Module) -> np.ndarray:
            return outputs(network, validation, self.goal.width, network, reduced=True)

        def validate(network: nn.Module) -> dict[str, float]:
            return self.judged(self.goal.outputs(logits(network)))

        def calibrated(network: nn.Module) -> nn.Module:
            if self.goal.labels:
                gold = self.goal.targets(self.validation)
                model.temperature.fill_(best_temperature(logits(network), gold))
            return model

        return Lesson(
            model.trained_part(), self.batcher_for(model, self.train), validate, calibrated
        )

    def _related_model(self, variant: Variant) -> Any:
        """Every seed starts from this one fit."""
        assert self.related
        own, (train, validation, theirs) = variant.settings, self.related
        theirs = theirs.with_settings(
            encoder=own.encoder, depth=own.depth, trained_layers=own.trained_layers
        )
        task = TargetTask(train, validation, self.device)
        return fit_one(task, f"first on {own.first}", theirs, 0, self.device).model()

    def validation_metrics(self, outputs: np.ndarray) -> dict[str, float]:
        by = ("own_f1",) if isinstance(self.train, Dialogues) else ("accuracy", "macro_f1")
        return self.goal.validation(self.validation, outputs, *by)

    def logits(self, model: Any, examples: Examples) -> np.ndarray:
        """(examples, goal.width), before the temperature."""
        if isinstance(model, WordBag):
            return model(model.features(examples)).numpy()
        network = model.trained_part()
        return outputs(network, self.batcher_for(model, examples), self.goal.width, network, True)

    def predict(self, model: nn.Module, examples: Examples) -> np.ndarray:
        temperature = float(getattr(model, "temperature", 1))
        return self.goal.outputs(self.logits(model, examples) / temperature)

    def extras(self, variant: Variant) -> dict[str, Any]:
        found: dict[str, Any] = {"goal": asdict(self.goal), "kind": KINDS[type(self.train)]}
        if variant.recipe:
            coder = asdict(TextCoder.of(variant.settings.encoder))
            found |= {"coder": coder, "widths": self.widths(variant.settings)}
        return found

    def other_inputs(self, variant: Variant) -> list[str]:
        if not variant.recipe:
            return []
        inputs = [pretrained.fingerprint(variant.settings.encoder)]
        if variant.settings.first and self.related:
            train, validation, theirs = self.related
            inputs += [train.fingerprint(), validation.fingerprint(), str(theirs.describe())]
        return inputs

    def batcher_for(self, model: Modern, examples: Any) -> TargetBatcher:
        """Seeds and recipes share it, as the fixed layers are the same for all of them."""
        settings, coder = model.settings, TextCoder.of(model.settings.encoder)
        reading = replace(settings, ordinal=0.0, first=None, dropout=0.0)
        key = reading, model.temperature.device, examples.fingerprint(), examples is self.train
        if key not in self._batchers:
            self._batchers = {k: v for k, v in self._batchers.items() if k[0] == reading}
            if examples is not self.train:
                batcher = make_batcher(examples, coder, settings)
            elif settings.phrases and isinstance(examples, Forest) and examples.is_treebank:
                batcher = phrase_batcher(examples, coder, settings.phrases)
            else:
                batcher = make_batcher(examples, coder, settings, self.goal.targets(examples))
            if model.fixed_layers:
                batcher.keep_states(_fixed_layers(model), model.encoder.width)
            self._batchers[key] = batcher
        return self._batchers[key]


def _fixed_layers(model: Modern) -> Callable[[Tokens], Tensor]:
    """A copy, made ready for inference, which outlives the model and never drops anything out."""
    assert isinstance(model.encoder, BertEncoder)
    device = model.temperature.device
    precision = reduced_precision(device)
    lower = for_inference(model.encoder.cut_after(model.fixed_layers), precision)

    @torch.no_grad()
    def states(tokens: Tokens) -> Tensor:
        with autocast(device, precision):
            return lower(tokens.to(device))

    return states
