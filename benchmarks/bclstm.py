"""The paper's MOSI table, for one seed, against padded fits that share nothing.

The plain way pads every video to the data's longest, as the authors' files do, fits a row's
first level again for each row, and saves nothing. It runs for as many epochs as ours did.
"""

import numpy as np
import torch
import torch.nn.functional as F

from benchmarks import plain_bclstm
from benchmarks.measuring import best, ratios, seconds
from msa_lib.data.datasets import load_dataset
from msa_lib.data.multimodal.utterances import MODALITIES
from msa_lib.models.bclstm.pipeline import Pipeline
from msa_lib.papers.bclstm.task import VideoTask
from msa_lib.papers.bclstm.variants import TABLE
from msa_lib.training.grid import fit_grid

CPU = torch.device("cpu")


def padded(values, videos, longest):
    rows = [torch.from_numpy(values[video]) for video in videos]
    return torch.stack([torch.cat([r, r.new_zeros(longest - len(r), *r.shape[1:])]) for r in rows])


def z_of(network, x, mask):
    x = F.dropout(x, network.input_dropout.p, network.training)
    h = network.lstm(x, mask) if network.is_two_way else network.lstm(x)[0]
    return network.W_z(F.dropout(h, 0.9, network.training)).relu() if network.W_z else h


def loss_of(network, x, mask, y):
    logits = network.softmax(F.dropout(z_of(network, x, mask), 0.9, network.training))
    return F.cross_entropy(logits[mask], y[mask])


def plain_fit(task, settings, epochs, longest):
    """The features of the training and validation utterances."""
    splits, columns = (task.train, task.validation), []
    model = Pipeline(task.shapes(settings), len(task.labels), settings)
    for letter in settings.modalities:
        if part := settings.part(letter):
            columns.append(plain_fit(task, part, epochs, longest)[1])
        else:
            given = [split.per_utterance(MODALITIES[letter]) for split in splits]
            columns.append(list(map(model.parts[MODALITIES[letter]].fit(given[0]).scaled, given)))
    inputs = [np.hstack(parts) for parts in zip(*columns, strict=True)]
    if not (network := model.network):
        return model, inputs
    train, validation = (
        [padded(values, split.videos, longest) for values in (x, np.ones(len(y), bool), y)]
        for split, x, y in zip(splits, inputs, task.gold, strict=True)
    )
    optimiser = torch.optim.RMSprop(network.parameters(), 1e-3, alpha=0.9, foreach=True)
    for _ in range(epochs[settings]):
        for rows in torch.randperm(len(train[0])).split(10):
            loss_of(network.train(), *(each[rows] for each in train)).backward()
            optimiser.step()
            optimiser.zero_grad()
        with torch.no_grad():
            loss_of(network.eval(), *validation).item()
    with torch.no_grad():
        return model, [z_of(network, x, mask)[mask].numpy() for x, mask, _ in (train, validation)]


def plain_table(task, epochs, longest):
    for variant in TABLE.values():
        model, (z, _) = plain_fit(task, variant.settings, epochs, longest)
        model.fit_svm(z, task.gold[0])


@torch.no_grad()
def plain_features(model, utterances):
    """A video at a time, and a step at a time."""
    inputs = torch.from_numpy(model.inputs(utterances))
    return [plain_bclstm.features(model.network, inputs[video]) for video in utterances.videos]


def rows():
    import sklearn.svm  # noqa: F401  (so that neither side is charged for it)

    splits, fits = load_dataset("mosi-poria"), []
    task = VideoTask(splits.train, splits.validation, CPU)
    ours = seconds(lambda: fits.extend(fit_grid(task, TABLE, 1, CPU)))
    epochs = {fit.variant.settings: len(fit.history.epochs) for fit in fits}
    longest = max(len(video) for split in splits.by_name().values() for video in split.videos)
    plain = seconds(lambda: plain_table(task, epochs, longest))
    yield from ratios(f"`bc-lstm`: the {len(TABLE)} cells of its table", ours, plain=plain)
    model = next(fit for fit in fits if fit.name == "bc-lstm-flat").model()
    ours, plain = (
        best(lambda: task.predict(model, task.train)),
        best(lambda: plain_features(model, task.train)),
    )
    yield from ratios("`bc-lstm-flat`: predicting `mosi-poria`", ours, plain=plain)
