"""The trained networks. Each gives a feature for every utterance, and a softmax over it."""

import math
from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.models.bclstm.settings import PipelineSettings
from msa_lib.models.encoder import Tokens
from msa_lib.models.layers import Dropout
from msa_lib.models.recurrent import BothWays
from msa_lib.models.text_cnn import TextCNN

WINDOW = 50  # the words that the text CNN reads


class Batch(NamedTuple):
    x: Tensor  # for each word, clip or utterance, end to end
    layout: Tokens  # how words form utterances, or utterances videos
    labels: Tensor  # (utterances,)
    places: Tensor  # (utterances,) in the data


class Network(nn.Module):
    def __init__(self, width: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.width, self.dropout = width, Dropout(dropout)
        self.softmax = nn.Linear(width, classes)

    def features(self, x: Tensor, layout: Tokens) -> Tensor:
        """(utterances, width)"""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Tensor:
        return self.softmax(self.dropout(self.features(batch.x, batch.layout)))

    def loss(self, batch: Batch) -> Tensor:
        """In bits, over the real utterances."""
        return F.cross_entropy(self(batch).float(), batch.labels) / math.log(2)


class SentenceCNN(Network):
    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__(500, classes, dropout=0.5)
        self.first, self.second = TextCNN(inputs, 50, sizes=(3, 4)), nn.Conv1d(100, 100, 2)
        self.dense = nn.Linear(100 * ((WINDOW // 2 - 1) // 2), self.width)

    def features(self, x: Tensor, words: Tokens) -> Tensor:
        maps = F.relu(self.first.maps(x.nan_to_num(0), words))  # (words, 100)
        rows = F.embedding(words.padded, maps) * words.mask[..., None]
        rows = F.pad(rows.mT, (0, WINDOW - rows.shape[1]))  # (texts, 100, 50)
        rows = F.relu(self.second(F.max_pool1d(rows, 2)))  # (texts, 100, 24)
        return F.relu(self.dense(self.dropout(F.max_pool1d(rows, 2).flatten(1))))


class FaceCNN(Network):
    def __init__(self, shape: list[int], classes: int) -> None:
        super().__init__(300, classes, dropout=0.5)
        self.filters = nn.Conv3d(1, 32, 5)
        self.dense = nn.Linear(32 * math.prod((size - 4) // 3 for size in shape), self.width)

    def features(self, x: Tensor, layout: Tokens) -> Tensor:
        clips = F.layer_norm(x.float(), x.shape[1:])  # (clips, frames, size, size)
        maps = F.relu(F.max_pool3d(self.filters(clips[:, None]), 3))
        return F.relu(self.dense(self.dropout(maps.flatten(1))))


class ContextLSTM(Network):
    """h-LSTM has no dense layer; sc-LSTM reads forwards; bc-LSTM reads both ways."""

    def __init__(self, inputs: int, classes: int, settings: PipelineSettings) -> None:
        kind, hidden, is_fused = settings.kind, settings.hidden, len(settings.modalities) > 1
        dense = settings.fused_dense if is_fused else settings.dense
        super().__init__(hidden if kind == "h-lstm" else dense, classes, settings.dropout)
        rate = settings.fused_input_dropout if is_fused else settings.input_dropout
        self.input_dropout, self.is_two_way = Dropout(rate), kind.startswith("bc")
        self.lstm = (
            BothWays(nn.GRU if kind == "bc-gru" else nn.LSTM, inputs, hidden)
            if self.is_two_way
            else nn.LSTM(inputs, hidden, batch_first=True)
        )
        self.W_z = None if kind == "h-lstm" else nn.Linear(hidden * (1 + self.is_two_way), dense)

    def features(self, x: Tensor, videos: Tokens) -> Tensor:
        x = F.embedding(videos.padded, self.input_dropout(x))  # (videos, L, inputs)
        h = self.lstm(x, videos.mask) if self.is_two_way else self.lstm(x)[0]
        h = h.flatten(0, 1).index_select(0, videos.slots)  # (utterances, states)
        return F.relu(self.W_z(self.dropout(h))) if self.W_z else h
