"""Aspect models as one would first write them, on transformers' own forward pass."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn


class RowPerAspect(nn.Module):
    def __init__(self, network):
        super().__init__()
        width = network.config.hidden_size
        self.network, self.dropout = network, nn.Dropout(0.5)
        self.head = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Dropout(0.3), nn.Linear(width, 3)
        )

    def forward(self, input_ids, attention_mask, is_aspect, labels):
        states = self.dropout(
            self.network(input_ids, attention_mask=attention_mask).last_hidden_state
        )
        logits = self.head(states.masked_fill(~is_aspect[..., None], -torch.inf).amax(dim=1))
        return {"loss": F.cross_entropy(logits.float(), labels), "logits": logits}


def rows_of(aspects, tokenizer):
    rows = []
    for aspect in aspects.rows:
        coded = tokenizer(aspect.text, return_offsets_mapping=True)
        inside = [a < aspect.end and b > aspect.start for a, b in coded["offset_mapping"]]
        rows.append({"input_ids": coded["input_ids"], "is_aspect": inside, "labels": aspect.label})
    return rows


def collate(rows):
    def padded(values, fill):
        return nn.utils.rnn.pad_sequence([torch.tensor(v) for v in values], True, fill)

    return {
        "input_ids": padded([row["input_ids"] for row in rows], 1),
        "attention_mask": padded([[1] * len(row["input_ids"]) for row in rows], 0),
        "is_aspect": padded([row["is_aspect"] for row in rows], False),
        "labels": torch.tensor([row["labels"] for row in rows]),
    }


@torch.no_grad()
def impact_matrix(network, ids, word_of, mask_id, layer):
    """For each word, one batch that masks it with the start token and with every word in turn."""
    n, rows = word_of.max(), []
    for i in range(1, n + 1):
        inputs = np.stack(
            [np.where((word_of == i) | (word_of == j), mask_id, ids) for j in range(n + 1)]
        )
        states = network(torch.from_numpy(inputs), output_hidden_states=True).hidden_states[layer]
        states = states[:, torch.from_numpy(word_of == i)]
        rows.append((states - states[i]).norm(dim=2).mean(dim=1))
    return torch.stack(rows).numpy()
