"""Looking inside a trained KET."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from msa_lib.data.dialogues import Dialogue, Dialogues
from msa_lib.data.vocabulary import Vocabulary
from msa_lib.models.ket.batches import MAX_WORDS, TurnBatcher
from msa_lib.models.ket.ket import KET
from msa_lib.training.device import to_device

SHOWN_WORDS, SHOWN_CONCEPTS = 4, 6


class Attended(NamedTuple):
    response: list[str]
    context: list[list[str]]
    context_weights: np.ndarray | None  # (response words, context words), the mean over heads
    concepts: dict[str, list[tuple[str, float]]]  # of the last few words that have any


@torch.no_grad()
def attended(model: KET, vocabulary: Vocabulary, dialogue: Dialogue) -> Attended:
    """What the model looks at as it labels the dialogue's last turn."""
    window = dialogue[-1 - model.settings.context :]
    batcher = TurnBatcher(Dialogues((window,)), vocabulary, [], model.settings.context)
    batch = batcher.batch(np.array([len(batcher) - 1]))
    reading = model.eval().read(to_device(batch, next(model.parameters()).device))
    *context, response = turns = [turn.words[:MAX_WORDS] or [""] for turn in window]
    words, concepts = [word for turn in turns for word in turn], {}
    if reading.edges is not None and reading.concept_weights is not None:
        edges = pd.DataFrame(
            {
                "place": reading.edges.word.tolist(),
                "concept": [vocabulary.words[k - 1] for k in reading.edges.concept.tolist()],
                "weight": reading.concept_weights.tolist(),
            }
        )
        for place in edges["place"].unique()[-SHOWN_WORDS:]:
            heaviest = edges[edges["place"] == place].nlargest(SHOWN_CONCEPTS, "weight")
            concepts[words[place]] = list(zip(heaviest["concept"], heaviest["weight"], strict=True))
    mean, cross = None, model.response.cross
    if cross and reading.context is not None:
        unpadded = reading.context[:, : sum(map(len, context))]
        mean = cross.weights(reading.queries, unpadded)[0].mean(dim=0).cpu().numpy()
    return Attended(response, context, mean, concepts)


def turns_before(dialogues: Dialogues) -> list[str]:
    """(examples,)"""
    firsts = dialogues.starts[dialogues.dialogue_of]
    pairs = zip(dialogues.targets, firsts, strict=True)
    return [dialogues.turns[turn - 1].text if turn > first else "" for turn, first in pairs]
