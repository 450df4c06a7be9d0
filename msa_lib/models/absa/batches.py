"""Turning aspects into the batches that the models read."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from msa_lib.data.aspects import Aspects, overlapping
from msa_lib.data.english import Dependencies
from msa_lib.data.pretrained import Pieces, TextCoder, window
from msa_lib.data.words import word_spans, words_of
from msa_lib.errors import DataError
from msa_lib.models.absa import graphs
from msa_lib.models.absa.bag import word_distance
from msa_lib.models.absa.mlp import SpanBatch
from msa_lib.models.absa.tree_models import WordBatch
from msa_lib.models.encoder import Tokens


def _windows(aspects: Aspects, coder: TextCoder) -> list[Pieces]:
    """For each aspect, its text's tokens: all of them, or as many round the aspect as fit."""
    texts = list(dict.fromkeys(aspects.texts))
    pieces = dict(zip(texts, coder.pieces(texts), strict=True))
    windows = []
    for number, row in enumerate(aspects.rows, start=1):
        keep = overlapping(pieces[row.text].spans, row.start, row.end)
        if not keep.any():
            raise DataError(f"Row {number}: the encoder has no token for the aspect {row.term!r}.")
        windows.append(window(pieces[row.text], keep, coder.max_tokens))
    return windows


class SpanBatcher:
    """An example is one pass through the encoder, with all the aspects that it serves."""

    def __init__(self, aspects: Aspects, coder: TextCoder) -> None:
        self.labels = aspects.labels
        passes: dict[bytes, tuple[np.ndarray, dict[int, np.ndarray]]] = {}
        for index, (row, pieces) in enumerate(
            zip(aspects.rows, _windows(aspects, coder), strict=True)
        ):
            _, tokens_of = passes.setdefault(pieces.ids.tobytes(), (pieces.ids, {}))
            tokens_of[index] = np.flatnonzero(overlapping(pieces.spans, row.start, row.end))
        self.passes = list(passes.values())
        self.lengths = np.array([len(ids) for ids, _ in self.passes])

    def __len__(self) -> int:
        return len(self.passes)

    def batch(self, indices: np.ndarray) -> SpanBatch:
        starts = np.cumsum(self.lengths[indices]) - self.lengths[indices]
        tokens_of = {
            row: start + tokens
            for index, start in zip(indices, starts, strict=True)
            for row, tokens in self.passes[index][1].items()
        }
        sizes = torch.tensor([len(tokens) for tokens in tokens_of.values()])
        return SpanBatch(
            tokens=Tokens.of([self.passes[index][0] for index in indices]),
            aspect_tokens=torch.from_numpy(np.concatenate(list(tokens_of.values()))),
            aspect_of=torch.repeat_interleave(sizes),
            labels=torch.from_numpy(self.labels[list(tokens_of)]),
            places=torch.tensor(list(tokens_of)),
        )


class WordBatcher:
    """Aspects with their trees. An example is one aspect, or all that share an encoder's pass."""

    def __init__(
        self,
        aspects: Aspects,
        trees: Sequence[Dependencies],
        source: TextCoder | Callable[[str], np.ndarray],
    ) -> None:
        self.labels, self.trees = aspects.labels, trees
        self.n_words = np.array([len(tree.heads) for tree in trees])
        self.examples = [[row] for row in range(len(trees))]
        self.columns = []  # (n, 4) for each aspect
        for row, tree in zip(aspects.rows, trees, strict=True):
            is_aspect = row.word_mask()
            distance = graphs.distance_to(tree, is_aspect)
            relations = graphs.relations_to(tree, is_aspect, distance)
            columns = [
                is_aspect,
                word_distance(is_aspect),
                graphs.or_half_length(distance),
                relations,
            ]
            self.columns.append(torch.tensor(np.stack(columns, axis=1), dtype=torch.float32))
        self.windows: list[Pieces] | None = None
        if isinstance(source, TextCoder):
            self.windows = _windows(aspects, source)
            passes: dict[bytes, list[int]] = {}
            for index, pieces in enumerate(self.windows):
                passes.setdefault(pieces.ids.tobytes(), []).append(index)
            self.examples = list(passes.values())
            self.word_tokens = [
                np.argwhere(
                    (pieces.spans[:, :1] < words[:, 1]) & (pieces.spans[:, 1:] > words[:, 0])
                )
                for pieces, words in zip(self.windows, map(word_spans, aspects.texts), strict=True)
            ]
        else:
            vector = cache(source)
            of_text = {
                t: torch.from_numpy(np.stack([vector(w) for w in words_of(t)]))
                for t in set(aspects.texts)
            }
            self.vectors = [of_text[text] for text in aspects.texts]
        self.lengths = np.array([self.n_words[rows[0]] for rows in self.examples])

    def __len__(self) -> int:
        return len(self.examples)

    def batch(self, chosen: np.ndarray) -> WordBatch:
        examples = [self.examples[index] for index in chosen]
        indices = np.concatenate(examples)

        def padded(rows: Sequence[Tensor]) -> Tensor:
            return pad_sequence([rows[index] for index in indices], batch_first=True)

        lengths, n = self.n_words[indices], self.n_words[indices].max()
        adjacency = np.tile(np.eye(n, dtype=np.float32), (len(indices), 1, 1))
        for matrix, index in zip(adjacency, indices, strict=True):
            words, heads = graphs.edges(self.trees[index])
            matrix[words, heads] = matrix[heads, words] = 1
        is_aspect, along_sentence, along_tree, relations = padded(self.columns).unbind(dim=2)
        batch = WordBatch(
            is_word=torch.from_numpy(np.arange(n) < lengths[:, None]),
            is_aspect=is_aspect.bool(),
            word_distance=along_sentence,
            tree_distance=along_tree,
            relations=relations.long(),
            adjacency=torch.from_numpy(adjacency),
            labels=torch.from_numpy(self.labels[indices]),
            places=torch.from_numpy(indices),
        )
        if self.windows is None:
            return batch._replace(vectors=padded(self.vectors))
        texts = [self.windows[rows[0]].ids for rows in examples]
        starts = np.repeat(np.cumsum([0, *map(len, texts[:-1])]), list(map(len, examples)))
        links = [
            self.word_tokens[index] + np.array([starts[k], k * n])
            for k, index in enumerate(indices)
        ]
        return batch._replace(
            tokens=Tokens.of(texts), word_tokens=torch.from_numpy(np.concatenate(links))
        )
