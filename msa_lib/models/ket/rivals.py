"""The compared networks that read word vectors: CNN, cLSTM, CNN+cLSTM and DialogueRNN.

Each turns an utterance into a vector u, then passes over the dialogue, forwards only.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.models.encoder import Tokens
from msa_lib.models.ket.base import TurnBatch, TurnModel, word_table
from msa_lib.models.layers import Dropout
from msa_lib.models.recurrent import BothWays
from msa_lib.models.text_cnn import TextCNN


@dataclass(frozen=True)
class RivalSettings:
    d: int = 100  # of a word vector, and of every state
    dropout: float = 0.3
    balance: float = 0.0
    vectors: str = "glove"


class TextLSTM(nn.Module):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.lstm, self.width = BothWays(nn.LSTM, inputs, hidden), 2 * hidden

    def forward(self, x: Tensor, tokens: Tokens) -> Tensor:
        """(tokens, inputs) -> (texts, width)"""
        h = self.lstm(F.embedding(tokens.padded, x), tokens.mask)
        return h.masked_fill(~tokens.mask[..., None], -torch.inf).amax(dim=1)


class CNN(TurnModel):
    """No context."""

    reader_class: type[TextCNN | TextLSTM] = TextCNN

    def __init__(self, vectors: Tensor, classes: int, settings: RivalSettings) -> None:
        super().__init__()
        d, self.settings = settings.d, settings
        self.words, self.dropout = word_table(vectors), Dropout(settings.dropout)
        self.reader = self.reader_class(d, d)
        self.project, self.classifier = nn.Linear(self.reader.width, d), nn.Linear(d, classes)

    def in_context(self, u: Tensor, turns: Tokens, most_speakers: int) -> Tensor:
        """(dialogues, turns, d) -> the same."""
        return u

    def forward(self, batch: TurnBatch) -> Tensor:
        read = self.reader(self.dropout(self.words(batch.words.ids)), batch.words)
        u = F.relu(self.project(self.dropout(read)))  # (turns, d)
        rows = F.embedding(batch.turns.padded, u)
        states = self.in_context(rows, batch.turns, batch.most_speakers).flatten(0, 1)
        return self.classifier(states[batch.turns.slots[batch.targets]])


class CNNContextLSTM(CNN):
    """Poria et al. (2017), with an LSTM that runs one way."""

    def __init__(self, vectors: Tensor, classes: int, settings: RivalSettings) -> None:
        super().__init__(vectors, classes, settings)
        self.lstm = nn.LSTM(settings.d, settings.d, batch_first=True)

    def in_context(self, u: Tensor, turns: Tokens, most_speakers: int) -> Tensor:
        return self.lstm(u)[0]


class ContextLSTM(CNNContextLSTM):
    """cLSTM: a BiLSTM over the words in the CNN's place."""

    reader_class = TextLSTM


class DialogueRNN(CNN):
    """Majumder et al. (2019): states for the dialogue (g), each speaker (q) and the emotion (e)."""

    def __init__(self, vectors: Tensor, classes: int, settings: RivalSettings) -> None:
        super().__init__(vectors, classes, settings)
        d = settings.d
        self.dialogue, self.party = nn.GRUCell(2 * d, d), nn.GRUCell(2 * d, d)
        self.emotion, self.W_alpha = nn.GRUCell(d, d), nn.Linear(d, d, bias=False)

    def in_context(self, u: Tensor, turns: Tokens, most_speakers: int) -> Tensor:
        speakers = turns.ids[turns.padded] * turns.mask  # (dialogues, turns)
        everyone = torch.arange(most_speakers, device=u.device)[:, None]
        speaks = speakers[..., None, None] == everyone  # (dialogues, turns, speakers, 1)
        g = e = c = torch.zeros_like(u[:, 0])  # (dialogues, d)
        q = g[:, None]  # (dialogues, speakers, d), once broadcast
        history: list[Tensor] = []
        emotions = []
        for u_t, query, is_speaker in zip(
            u.unbind(1), self.W_alpha(u).unbind(1), speaks.unbind(1), strict=True
        ):
            if history:
                G = torch.stack(history, dim=1)  # (dialogues, t - 1, d)
                c = ((G * query[:, None]).sum(dim=2, keepdim=True).softmax(dim=1) * G).sum(dim=1)
            own = (q * is_speaker).sum(dim=1)
            g = self.dialogue(torch.cat([u_t, own], dim=1), g)
            own = self.party(torch.cat([u_t, c], dim=1), own)
            q = torch.where(is_speaker, own[:, None], q)  # listeners keep their states
            e = self.emotion(own, e)
            history.append(g)
            emotions.append(e)
        return torch.stack(emotions, dim=1)
