"""Pretrained text encoders, run on the tokens of a batch laid end to end.

BERT, RoBERTa and XLM-R are run by the code here, on transformers' own weights, so that no padding
goes through a matrix product. Any other architecture is run by transformers, padded.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.models.layers import Dropout


class Tokens(NamedTuple):
    ids: Tensor  # (tokens,) of every text, end to end
    positions: Tensor  # (tokens,) from 0 in each text
    slots: Tensor  # (tokens,) each token's place in `padded`, flattened
    padded: Tensor  # (texts, longest) the token at each place; any token where `mask` is false
    mask: Tensor  # (texts, longest)

    @classmethod
    def of(cls, texts: Sequence[np.ndarray]) -> "Tokens":
        lengths = np.array([len(text) for text in texts])
        mask = np.arange(lengths.max()) < lengths[:, None]
        padded = mask.cumsum().reshape(mask.shape) - 1
        columns = (np.concatenate(texts), mask.nonzero()[1], np.flatnonzero(mask), padded, mask)
        return cls(*(torch.from_numpy(np.ascontiguousarray(column)) for column in columns))

    @classmethod
    def laid_out(cls, lengths: Tensor) -> "Tokens":
        """Texts of these lengths, for states that are already embedded. Its ids mean nothing."""
        mask = torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]
        slots, padded = (
            mask.flatten().nonzero()[:, 0],
            mask.flatten().cumsum(0).view(mask.shape) - 1,
        )
        return cls(slots, slots % mask.shape[1], slots, padded, mask)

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
        and not config.is_decoder
    )


def wrap(pretrained: Any) -> "Encoder":
    """A transformers base model, on the fastest path that fits it."""
    return BertEncoder(pretrained) if is_bert_like(pretrained.config) else PaddedEncoder(pretrained)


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
    def __init__(self, pretrained: Any) -> None:
        super().__init__(pretrained.config)
        tables, config = pretrained.embeddings, pretrained.config
        self.words = nn.Embedding.from_pretrained(
            tables.word_embeddings.weight.data, freeze=False, sparse=True
        )
        # RoBERTa counts positions from after its padding id. A lone text is all of segment 0.
        first = 0 if config.model_type == "bert" else config.pad_token_id + 1
        places = tables.position_embeddings.weight[first:] + tables.token_type_embeddings.weight[0]
        self.places = nn.Embedding.from_pretrained(places.detach(), freeze=False)
        self.norm, self.dropout = tables.LayerNorm, Dropout(config.hidden_dropout_prob)
        self.layers = nn.ModuleList(Block(layer, config) for layer in pretrained.encoder.layer)

    @property
    def table(self) -> Tensor:
        return self.words.weight

    def embed(self, tokens: Tokens) -> Tensor:
        return self.words(tokens.ids) + self.places(tokens.positions)

    def transform(
        self, x: Tensor, tokens: Tokens, layer: int | None = None, at: Tensor | None = None
    ) -> Tensor:
        x = self.dropout(self.norm(x))
        blocks = list(self.layers)[:layer]
        for block in blocks[:-1]:
            x = block(x, tokens)
        return blocks[-1](x, tokens, at) if blocks else x if at is None else x[at]


class Block(nn.Module):
    """Self-attention, then a feed-forward layer, each added to its input and normalised."""

    def __init__(self, layer: Any, config: Any) -> None:
        super().__init__()
        attention = layer.attention.self
        self.heads = config.num_attention_heads
        self.query_key_value = _joined(attention.query, attention.key, attention.value)
        self.merge, self.norm1 = (
            layer.attention.output.dense,
            layer.attention.output.LayerNorm,
        )
        self.up, self.down = layer.intermediate.dense, layer.output.dense
        self.norm2 = layer.output.LayerNorm
        self.dropout = Dropout(config.hidden_dropout_prob)
        self.attention_dropout = Dropout(config.attention_probs_dropout_prob)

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
        mask = tokens.mask[:, None, None] if is_padded else None
        if self.training and qkv.is_cpu:  # a CPU has no fused attention with dropout
            scores = (q @ k.mT).float() * q.shape[-1] ** -0.5
            scores = scores if mask is None else scores.masked_fill(~mask, -torch.inf)
            mixed = self.attention_dropout(scores.softmax(dim=-1)).to(v.dtype) @ v
        else:
            rate = self.attention_dropout.p if self.training else 0.0
            mixed = F.scaled_dot_product_attention(q, k, v, mask, dropout_p=rate)
        return mixed.transpose(1, 2).reshape(texts * longest, -1).index_select(0, slots)


def _joined(*layers: nn.Linear) -> nn.Linear:
    """Several linear layers on one input, as a single product."""
    joined = nn.Linear(
        layers[0].in_features, sum(layer.out_features for layer in layers), device="meta"
    )
    joined.weight = nn.Parameter(torch.cat([layer.weight.detach() for layer in layers]))
    joined.bias = nn.Parameter(torch.cat([layer.bias.detach() for layer in layers]))
    return joined
