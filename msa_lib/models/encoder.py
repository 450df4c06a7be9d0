"""Pretrained text encoders, run on the tokens of a batch laid end to end.

BERT, RoBERTa and XLM-R are run by the code here, on transformers' own weights, so that no padding
goes through a matrix product. Any other architecture is run by transformers, padded.
"""

import copy
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.data.pretrained import TextCoder
from msa_lib.models.layers import Dropout, blank_table


class Tokens(NamedTuple):
    ids: Tensor  # (tokens,) of every text, end to end
    positions: Tensor  # (tokens,) from 0 in each text
    slots: Tensor  # (tokens,) each token's place in `padded`, flattened
    padded: Tensor  # (texts, longest) the token at each place; any token where `mask` is false
    mask: Tensor  # (texts, longest)
    turns: Tensor | None = None  # (tokens,) if given, no token sees one with a higher number

    @classmethod
    def of(cls, texts: Sequence[np.ndarray]) -> "Tokens":
        lengths = np.array([len(text) for text in texts])
        mask = np.arange(lengths.max()) < lengths[:, None]
        padded = mask.cumsum().reshape(mask.shape) - 1
        columns = (np.concatenate(texts), mask.nonzero()[1], np.flatnonzero(mask), padded, mask)
        return cls(*(torch.from_numpy(np.ascontiguousarray(column)) for column in columns))

    def to(self, device: torch.device) -> "Tokens":
        return Tokens._make(x if x is None else x.to(device, non_blocking=True) for x in self)

    @property
    def visible(self) -> Tensor:
        """(texts, 1, 1 or longest, longest) which keys each query may attend to."""
        if self.turns is None:
            return self.mask[:, None, None]
        turns = self.turns[self.padded]
        return (self.mask[:, None] & (turns[:, None] <= turns[..., None]))[:, None]

    @property
    def text_of(self) -> Tensor:
        """(tokens,) the text that each is in."""
        return self.slots // self.mask.shape[1]

    @property
    def remaining(self) -> Tensor:
        """(tokens,) how many are left in each one's text, itself included."""
        return self.mask.sum(dim=1)[self.text_of] - self.positions


def is_bert_like(config: Any) -> bool:
    return (
        config.model_type in ("bert", "roberta", "xlm-roberta")
        and config.hidden_act == "gelu"
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
    )


def wrap(pretrained: Any) -> "Encoder":
    """A transformers base model, on the fastest path that fits it."""
    is_ours = is_bert_like(pretrained.config)
    return BertEncoder.of(pretrained) if is_ours else PaddedEncoder(pretrained)


def blank(coder: TextCoder) -> "Encoder":
    """For `load_state_dict(..., assign=True)`. Importing transformers would take seconds."""
    config = SimpleNamespace(**coder.config)
    return BertEncoder(config) if is_bert_like(config) else PaddedEncoder(coder.untrained())


class Encoder(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config, self.width, self.depth = config, config.hidden_size, config.num_hidden_layers

    def forward(self, tokens: Tokens, layer: int | None = None, at: Tensor | None = None) -> Tensor:
        """(tokens, width) states after `layer` layers (default: all), or only those `at`."""
        return self.transform(self.embed(tokens), tokens, layer, at)

    @property
    def table(self) -> Tensor:
        """(vocabulary, size) the input vectors."""
        raise NotImplementedError

    def embed(self, tokens: Tokens) -> Tensor:
        """(tokens, size), before the first LayerNorm."""
        raise NotImplementedError

    def transform(
        self, x: Tensor, tokens: Tokens, layer: int | None = None, at: Tensor | None = None
    ) -> Tensor:
        """`forward` from its embeddings on."""
        raise NotImplementedError


class PaddedEncoder(Encoder):
    def __init__(self, pretrained: Any) -> None:
        super().__init__(pretrained.config)
        self.network = pretrained
        if getattr(pretrained, "pooler", None) is not None:
            pretrained.pooler.requires_grad_(False)  # never read here

    @property
    def table(self) -> Tensor:
        return self.network.get_input_embeddings().weight

    def embed(self, tokens: Tokens) -> Tensor:
        """With no positions: the network adds those to whatever it is given."""
        return self.network.get_input_embeddings()(tokens.ids)

    def transform(
        self, x: Tensor, tokens: Tokens, layer: int | None = None, at: Tensor | None = None
    ) -> Tensor:
        inner, rows = layer not in (None, self.depth), F.embedding(tokens.padded, x)
        output = self.network(
            inputs_embeds=rows, attention_mask=tokens.mask.long(), output_hidden_states=inner
        )
        states = output.hidden_states[layer] if inner else output.last_hidden_state
        return states.flatten(0, 1)[tokens.slots if at is None else tokens.slots[at]]


class BertEncoder(Encoder):
    """It has no weights until they are assigned."""

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        # RoBERTa counts positions from after its padding id.
        self.first = 0 if config.model_type == "bert" else config.pad_token_id + 1
        with torch.device("meta"):
            self.words = blank_table(config.vocab_size, self.width, sparse=True)
            self.places = blank_table(config.max_position_embeddings - self.first, self.width)
            self.norm = nn.LayerNorm(self.width, config.layer_norm_eps)
            self.dropout = Dropout(config.hidden_dropout_prob)
            self.layers = nn.ModuleList(Block(config) for _ in range(self.depth))

    @classmethod
    @torch.no_grad()
    def of(cls, pretrained: Any) -> "BertEncoder":
        ours, tables = cls(pretrained.config), pretrained.embeddings
        segment = tables.token_type_embeddings.weight[0]  # a lone text is all of segment 0
        ours.words.weight = nn.Parameter(tables.word_embeddings.weight)
        ours.places.weight = nn.Parameter(tables.position_embeddings.weight[ours.first :] + segment)
        ours.norm = tables.LayerNorm
        for block, layer in zip(ours.layers.children(), pretrained.encoder.layer, strict=True):
            assert isinstance(block, Block)
            block.take_from(layer)
        return ours

    def cut_after(self, layers: int) -> "BertEncoder":
        """New modules on the same weights, for only the first layers."""
        cut = copy.deepcopy(self, {id(p): nn.Parameter(p.data) for p in self.parameters()})
        del cut.layers[layers:]
        cut.depth = len(cut.layers)
        return cut

    @property
    def table(self) -> Tensor:
        return self.words.weight

    def embed(self, tokens: Tokens) -> Tensor:
        return self.words(tokens.ids) + self.places(tokens.positions)

    def transform(
        self, x: Tensor, tokens: Tokens, layer: int | None = None, at: Tensor | None = None
    ) -> Tensor:
        return through(list(self.layers)[:layer], self.dropout(self.norm(x)), tokens, at)


def through(blocks: Sequence[nn.Module], x: Tensor, tokens: Tokens, at: Tensor | None) -> Tensor:
    for block in blocks[:-1]:
        x = block(x, tokens)
    return blocks[-1](x, tokens, at) if blocks else x if at is None else x[at]


class Block(nn.Module):
    """Self-attention, then a feed-forward layer, each added to its input and normalised."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        width, inner, eps = config.hidden_size, config.intermediate_size, config.layer_norm_eps
        self.heads = config.num_attention_heads
        self.query_key_value = nn.Linear(width, 3 * width)  # three layers as a single product
        self.merge, self.norm1 = nn.Linear(width, width), nn.LayerNorm(width, eps)
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.norm2 = nn.LayerNorm(width, eps)
        self.dropout = Dropout(config.hidden_dropout_prob)
        self.attention_dropout = Dropout(config.attention_probs_dropout_prob)

    def take_from(self, layer: Any) -> None:
        """The weights of one of transformers' layers."""
        heads, merging = layer.attention.self, layer.attention.output
        parts = heads.query, heads.key, heads.value
        self.query_key_value.weight = nn.Parameter(torch.cat([part.weight for part in parts]))
        self.query_key_value.bias = nn.Parameter(torch.cat([part.bias for part in parts]))
        self.merge, self.norm1 = merging.dense, merging.LayerNorm
        self.up, self.down = layer.intermediate.dense, layer.output.dense
        self.norm2 = layer.output.LayerNorm

    def forward(self, x: Tensor, tokens: Tokens, at: Tensor | None = None) -> Tensor:
        """(tokens, width) -> (tokens, width). With `at`, only those tokens are finished."""
        mixed = self.attend(
            self.query_key_value(x), tokens, tokens.slots if at is None else tokens.slots[at]
        )
        return self.finish(x if at is None else x[at], mixed)

    def finish(self, x: Tensor, mixed: Tensor) -> Tensor:
        """All that follows attention, which treats each token alone."""
        x = self.norm1(x + self.dropout(self.merge(mixed)))
        return self.norm2(x + self.dropout(self.down(F.gelu(self.up(x)))))

    def attend(self, qkv: Tensor, tokens: Tokens, slots: Tensor) -> Tensor:
        texts, longest = tokens.mask.shape
        is_padded = len(qkv) < texts * longest
        if is_padded:
            qkv = qkv.new_zeros(texts * longest, qkv.shape[1]).index_copy_(0, tokens.slots, qkv)
        q, k, v = qkv.view(texts, longest, 3, self.heads, -1).permute(
            2, 0, 3, 1, 4
        )  # (texts, heads, longest, size)
        mask = tokens.visible if is_padded or tokens.turns is not None else None
        if self.training and qkv.is_cpu:  # a CPU has no fused attention with dropout
            scores = (q @ k.mT).float() * q.shape[-1] ** -0.5
            scores = scores if mask is None else scores.masked_fill(~mask, -torch.inf)
            mixed = self.attention_dropout(scores.softmax(dim=-1)).to(v.dtype) @ v
        else:
            rate = self.attention_dropout.p if self.training else 0.0
            mixed = F.scaled_dot_product_attention(q, k, v, mask, dropout_p=rate)
        return mixed.transpose(1, 2).reshape(texts * longest, -1).index_select(0, slots)
