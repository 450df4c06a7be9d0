"""bc-LSTM's recurrence from its equations, a video at a time."""

import torch


def lstm(layer, x):
    """(L, inputs) -> (L, hidden), with the weights of a torch LSTM."""
    h = cell = torch.zeros(layer.hidden_size)
    states = []
    for x_t in x:
        mixed = layer.weight_ih_l0 @ x_t + layer.weight_hh_l0 @ h
        i, f, candidate, o = (mixed + layer.bias_ih_l0 + layer.bias_hh_l0).chunk(4)
        cell = i.sigmoid() * candidate.tanh() + f.sigmoid() * cell
        h = o.sigmoid() * cell.tanh()
        states.append(h)
    return torch.stack(states)


def features(network, x):
    if network.is_two_way:
        backwards = lstm(network.lstm.backwards, x.flip(0)).flip(0)
        h = torch.cat([lstm(network.lstm.forwards, x), backwards], dim=1)
    else:
        h = lstm(network.lstm, x)
    return (h @ network.W_z.weight.T + network.W_z.bias).relu() if network.W_z else h
