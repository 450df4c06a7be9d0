"""Using a saved model. It takes the inputs of the chapter for its kind of data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import nn

from msa_lib.data.forest import Forest
from msa_lib.data.pretrained import TextCoder
from msa_lib.data.sentences import chained_sentences
from msa_lib.models.encoder import blank
from msa_lib.models.modern.modern import Modern, ModernSettings
from msa_lib.models.word_bag import WordBag, WordBagSettings
from msa_lib.papers.absa.predictor import AspectPredictor
from msa_lib.papers.ket.predictor import DialoguePredictor
from msa_lib.papers.modern.task import make_batcher
from msa_lib.papers.multimodal.predictor import UtterancePredictor
from msa_lib.papers.predictor import Predictor, Saved, architecture_named
from msa_lib.papers.rntn.predictor import TreePredictor
from msa_lib.training.predicting import outputs


class TargetPredictor(Predictor):
    coder: TextCoder | None

    def build(self, saved: Saved) -> nn.Module:
        description = saved.description
        if architecture_named(description["architecture"], [Modern, WordBag]) is WordBag:
            return WordBag(self.goal.width, WordBagSettings(**description["model"]))
        self.coder, settings = TextCoder(**description["coder"]), description["model"]
        widths = description["widths"]
        return Modern(blank(self.coder), widths, self.goal.width, ModernSettings(**settings))

    def outputs(self, examples: Any) -> np.ndarray:
        model = self.model
        if isinstance(model, WordBag):
            return self.goal.outputs(model(model.features(examples)).numpy())
        assert self.coder
        batcher = make_batcher(examples, self.coder, model.settings)
        logits = outputs(model, batcher, self.goal.width, model, self.is_reduced)
        return self.goal.outputs(logits / float(model.temperature))


class OfSentences(TreePredictor, TargetPredictor):
    build = TargetPredictor.build

    def parse(self, texts: Sequence[str]) -> Forest:
        return chained_sentences(texts)

    def of_roots(self, forest: Forest) -> np.ndarray:
        return TargetPredictor.outputs(self, forest)


class OfAspects(TargetPredictor, AspectPredictor):
    pass


class OfTurns(TargetPredictor, DialoguePredictor):
    pass


class OfUtterances(TargetPredictor, UtterancePredictor):
    pass


def predictor(saved: Saved) -> Predictor:
    kinds: dict[str, Any] = {
        "trees": OfSentences,
        "aspects": OfAspects,
        "dialogues": OfTurns,
        "utterances": OfUtterances,
    }
    return kinds[saved.description["kind"]](saved)
