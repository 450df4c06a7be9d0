"""KET in the dense form that its authors use, on the weights of one of ours.

The graph is a vocabulary-square table, every turn is padded to a fixed length, and every window has
M context turns, real or not. Padding is masked, so the answers equal the library's.
"""

import numpy as np
import torch
import torch.nn.functional as F

from msa_lib.models.ket.batches import window_starts


def dense_graph(knowledge):
    """(V, V) confidences, and whether each pair is linked."""
    size = len(knowledge.affect)
    words = torch.repeat_interleave(knowledge.offsets.diff())
    confidence, linked = torch.zeros(size, size), torch.zeros(size, size, dtype=torch.bool)
    confidence[words, knowledge.concepts], linked[words, knowledge.concepts] = (
        knowledge.confidence,
        True,
    )
    return confidence, linked


def padded_windows(dialogues, vocabulary, context, length):
    """(examples, M + 1, length) word ids, the response last, and -1 for padding."""
    ids = np.full((len(dialogues), context + 1, length), -1)
    for row, first, last in zip(
        ids, window_starts(dialogues, context), dialogues.targets, strict=True
    ):
        for slot, turn in zip(row[::-1], dialogues.turns[first : last + 1][::-1], strict=False):
            words = vocabulary.encode(turn.words[:length])
            slot[: len(words)] = words
    return torch.from_numpy(ids)


def sentence_vectors(t, is_word):
    """(rows, turns, length, d) -> (rows, turns, d): SR."""
    lengths, means = is_word.sum(dim=2, keepdim=True), []
    t = F.pad(t.masked_fill(~is_word[..., None], -1e9), (0, 0, 0, 2), value=-1e9)
    for n in (1, 2, 3):
        windows = t.unfold(2, n, 1).amax(dim=4)[:, :, : is_word.shape[2]]
        counted = is_word & (torch.arange(is_word.shape[2]) <= (lengths - n).clamp(min=0))
        means.append(
            (windows * counted[..., None]).sum(dim=2)
            / counted.sum(dim=2, keepdim=True).clamp(min=1)
        )
    return sum(means) / 3


def concept_vectors(model, graph, ids, t, is_word):
    knowledge, kind, (confidence, linked) = model.knowledge, model.settings.attention, graph
    table = knowledge.table.weight
    if kind == "standard":
        w = t @ table.T / t.shape[3] ** 0.5
    else:
        CR = sentence_vectors(t, is_word).sum(dim=1) / is_word.any(dim=2).sum(dim=1, keepdim=True)
        cosines = F.normalize(CR, dim=1) @ F.normalize(table, dim=1).T
        mix = knowledge.mix_logits.sigmoid() if model.settings.mix is None else model.settings.mix
        w = confidence[ids] * (mix * cosines.abs())[:, None, None] + (1 - mix) * knowledge.affect
    neighbours = linked[ids]  # (rows, turns, length, V)
    if kind == "whole-vocabulary":
        return (w * neighbours).softmax(dim=3) @ table
    return w.masked_fill(~neighbours, -1e9).softmax(dim=3) @ table * neighbours.any(3, True)


def attend(layer, x, is_key, memory=None):
    x = layer.norm(x)
    memory = x if memory is None else memory
    keys, values = layer.key(memory), layer.value(memory)
    q, k, v = (
        y.unflatten(2, (layer.heads, -1)).transpose(1, 2) for y in (layer.query(x), keys, values)
    )
    allowed = is_key[:, None, None]
    scores = (q @ k.mT / q.shape[3] ** 0.5).masked_fill(~allowed, -1e9)
    mixed = scores.softmax(dim=3) @ v * allowed.any(dim=3, keepdim=True)
    return layer.merge(mixed.transpose(1, 2).flatten(2))


def block(layer, x, is_word, memory=None):
    x = x + layer.dropout(attend(layer.own, x, is_word))
    if memory:
        x = x + layer.dropout(attend(layer.cross, x, memory[1], memory[0]))
    return x + layer.dropout(layer.feed(x))


def logits(model, graph, windows):
    is_word, ids, d = windows >= 0, windows.clamp(min=0), model.settings.d
    angles = torch.arange(ids.shape[2])[:, None] / 10_000 ** (torch.arange(d) // 2 * 2 / d)
    t = model.words(ids) + torch.where(torch.arange(d) % 2 == 0, angles.sin(), angles.cos())
    if model.knowledge:
        t = torch.cat([t, concept_vectors(model, graph, ids, t, is_word)], dim=3)
    t, memory = model.W(model.dropout(t)), None
    if model.settings.context:
        C, in_context = t[:, :-1] + model.turns_back.flip(0)[:, None], is_word[:, :-1]
        if model.settings.hierarchical:
            C = block(model.within_turns, C.flatten(0, 1), in_context.flatten(0, 1)).view(C.shape)
        C = block(model.across_turns, C.flatten(1, 2), in_context.flatten(1))
        memory = model.context_norm(C), in_context.flatten(1)
    R = model.norm(block(model.response, t[:, -1], is_word[:, -1], memory))
    return model.classifier(
        model.dropout(R.masked_fill(~is_word[:, -1, :, None], -1e9).amax(dim=1))
    )
