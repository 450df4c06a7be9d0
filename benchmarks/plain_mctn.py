"""MCTN from its equations, one step at a time, with every stream padded to one width.

It uses a library model's weights. A mask of None counts the padding, as the authors' code does.
"""

import torch
import torch.nn.functional as F


def run(lstm, inputs_at, steps, rows, mask=None):
    """`inputs_at(step, c)` gives each step's input. Where `mask` is false the state stays."""
    h = c = torch.zeros(rows, lstm.hidden_size)
    states = {}
    for step in steps:
        mixed = F.linear(inputs_at(step, c), lstm.weight_ih_l0, lstm.bias_ih_l0)
        i, f, g, o = (mixed + F.linear(h, lstm.weight_hh_l0, lstm.bias_hh_l0)).chunk(4, dim=1)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        h = o.sigmoid() * c.tanh()
        if mask is not None:
            h, c = h * mask[:, step, None], c * mask[:, step, None]
        states[step] = h
    return torch.stack([states[step] for step in sorted(states)], dim=1)


def encode(encoder, x, mask):
    columns = F.pad(encoder.dropout(x), (0, encoder.width - x.shape[2])).unbind(1)
    ways = (
        (encoder.lstm.forwards, range(len(columns))),
        (encoder.lstm.backwards, range(len(columns))[::-1]),
    )
    return sum(run(lstm, lambda t, c: columns[t], steps, len(x), mask) for lstm, steps in ways)


def pooled(scores, E, mask):
    scores = scores if mask is None else scores.masked_fill(~mask[..., None], -torch.inf)
    return (scores.softmax(dim=1) * E).sum(dim=1)


def decode(decoder, E, mask, like):
    u = torch.linspace(-1, 1, E.shape[2])  # the weights on the cell's state; any will do

    def context(step, c):
        return pooled(decoder.score(E) + (c @ u)[:, None, None], E, mask)

    h = run(decoder.lstm, context, range(like.shape[1]), len(E))
    return decoder.output(h)[..., : like.shape[2]]


def predict(predictor, E, mask):
    columns = E.unbind(1)
    u = run(predictor.lstm, lambda t, c: columns[t], range(len(columns)), len(E))
    return predictor.output(predictor.dropout(pooled(predictor.score(u).tanh(), u, mask)))


def error(predicted, true, mask):
    return F.mse_loss(predicted, true) if mask is None else F.mse_loss(predicted[mask], true[mask])


def loss(model, streams, y):
    """`streams` has (x, mask) for the source, each first target and the second target."""
    settings = model.settings
    source, own = streams[settings.source]
    joint = E = encode(model.encoder, source, own)
    total = 0
    for name, decoder in model.decoders.items():
        target, theirs = streams[name]
        predicted = decode(decoder, E, own, target)
        total += settings.translation * error(predicted, target, theirs)
        if settings.form in ("cycle", "both", "double"):
            is_double = settings.form == "double"
            start = predicted if settings.form == "cycle" else target
            back = encode(model.back_encoder if is_double else model.encoder, start, theirs)
            returned = decode(model.back_decoder if is_double else decoder, back, theirs, source)
            total += settings.cycle * error(returned, source, own)
            joint = torch.cat([E, back], dim=2) if is_double else E
    if settings.second_target:
        target, theirs = streams[settings.second_target]
        joint = encode(model.second_encoder, joint, own)
        predicted = decode(model.second_decoder, joint, own, target)
        total += settings.translation * error(predicted, target, theirs)
    return total + F.l1_loss(predict(model.predictor, joint, own)[:, 0], y)
