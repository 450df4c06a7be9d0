"""All-modalities-in-One BERT: text, text with vision and text with speech, through one encoder."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.models.aobert.batches import PieceBatch
from msa_lib.models.aobert.pretext import WordHead, masked, mismatched
from msa_lib.models.encoder import Encoder, Tokens
from msa_lib.models.layers import Dropout
from msa_lib.models.streams import Stream, scalers_for, task_loss


@dataclass(frozen=True)
class AOBERTSettings:
    encoder: str = "bert-base-uncased"
    modalities: str = "tva"  # the inputs: "t" is T, "v" is V' and "a" is S'
    mmlm: bool = True
    true_share: float = 0.5  # of the pairs, in training. At 1 there is no alignment prediction.
    gate: Literal["joined", "early"] = "joined"  # features after the text, or added to it
    head: Literal["attention", "plain", "late"] = "attention"
    dropout: float = 0.1

    @property
    def reads(self) -> str:
        return self.modalities


class Reading(NamedTuple):
    Z: Tensor  # (inputs, rows, width)
    H_chosen: Tensor  # (chosen tokens, width) in the order of inputs, then tokens


class AOBERT(nn.Module):
    def __init__(
        self,
        encoder: Encoder,
        mask_id: int | None,
        widths: Mapping[str, int],
        outputs: int,
        settings: AOBERTSettings,
    ) -> None:
        super().__init__()
        self.encoder, self.mask_id, self.settings = encoder, mask_id, settings
        d, size = encoder.width, encoder.table.shape[1]
        self.others = settings.modalities.replace("t", "")
        self.scalers = scalers_for(widths, self.others)
        self.project = nn.ModuleDict({m: nn.Linear(widths[m], size) for m in self.others})
        self.segments = nn.Parameter(torch.zeros(2, size))
        self.pooler, self.dropout = nn.Linear(d, d), Dropout(settings.dropout)
        self.weigh = nn.Sequential(nn.Linear(2 * d, d), nn.ReLU(), nn.Linear(d, 1))
        self.FC = nn.Linear(len(settings.modalities) * d, outputs)
        self.alignment = nn.Linear(d, 2)
        self.word_head = WordHead(d, encoder.table) if settings.mmlm else None
        with torch.no_grad():  # each input starts with a weight near 1, and near its text alone
            list(self.weigh.parameters())[-1].fill_(1)
            for weight in self.project.parameters():
                weight.mul_(encoder.table.std())

    def fusion_gate(self, X_T: Stream, letter: str, features: Stream) -> Stream:
        """L and n steps -> (rows, L + n, d), before LayerNorm."""
        scaled = self.scalers[letter](features.x)
        X = Stream(self.project[letter](scaled), features.mask)
        if self.settings.gate == "early":
            return Stream(X_T.x + X.stretched(X_T.mask).x, X_T.mask)
        text, other = self.segments
        joined = torch.cat([X_T.x + text, X.x + other], dim=1)
        return Stream(joined, torch.cat([X_T.mask, X.mask], dim=1))

    def read(
        self, batch: PieceBatch, ids: Tensor | None = None, chosen: Tensor | None = None
    ) -> Reading:
        """All inputs in one pass. For masking, `ids` is (inputs, tokens), and `chosen` (2, k)."""
        text, letters = batch.text, self.settings.modalities
        parts, lengths, words = [], [], np.array(list(map(len, batch.texts)))
        for k, letter in enumerate(letters):
            embedded = self.encoder.embed(text if ids is None else text._replace(ids=ids[k]))
            X = Stream(F.embedding(text.padded, embedded), text.mask)
            X = X if letter == "t" else self.fusion_gate(X, letter, getattr(batch, letter))
            is_longer = letter != "t" and self.settings.gate == "joined"
            lengths.append(words + batch.steps[letter] if is_longer else words)
            parts.append(X.unpadded(int(lengths[-1].sum())))
        layout = Tokens.of([np.zeros(n, int) for n in np.concatenate(lengths)]).to(text.ids.device)
        starts = layout.padded[:, 0].view(len(letters), -1)  # of each [CLS]
        at = starts.flatten()
        if chosen is not None:
            at = torch.cat([at, (starts[:, text.text_of] + text.positions)[*chosen]])
        H = self.encoder.transform(torch.cat(parts), layout, at=at)
        Z = self.pooler(H[: starts.numel()]).tanh()
        return Reading(Z.unflatten(0, starts.shape), H[starts.numel() :])

    def weights(self, Z: Tensor) -> Tensor:
        """(inputs, rows, 1): the paper's self-attention."""
        return self.weigh(torch.cat([Z, Z], dim=2))

    def predictions(self, Z: Tensor) -> Tensor:
        """(1, rows, outputs); in late fusion, one for each input."""
        head = self.settings.head
        Z = self.dropout(self.weights(Z) * Z if head == "attention" else Z)
        W = self.FC.weight.unflatten(1, (len(Z), -1))  # (outputs, inputs, d)
        each = torch.einsum("ird,oid->iro", Z, W)
        joint = each if head == "late" else each.sum(dim=0, keepdim=True)
        return joint + self.FC.bias

    def forward(self, batch: PieceBatch) -> Tensor:
        """Nothing is masked or mismatched."""
        return self.predictions(self.read(batch).Z).mean(dim=0)

    def loss(self, batch: PieceBatch) -> Tensor:
        """A mismatched pair enters the task's loss like a true one, with its text's label."""
        settings, letters = self.settings, self.settings.modalities
        is_true, ids, chosen = {}, None, None
        for letter in self.others if settings.true_share < 1 else "":
            X, is_true[letter] = mismatched(getattr(batch, letter), settings.true_share)
            batch = batch._replace(**{letter: X})  # type: ignore[arg-type]
        if self.word_head and self.mask_id is not None:
            on_host, device = Tokens.of(batch.texts), batch.labels.device
            noisy = [masked(on_host, self.mask_id, len(self.encoder.table)) for _ in letters]
            drawn, is_chosen = map(torch.stack, zip(*noisy, strict=True))
            ids, chosen = (x.to(device, non_blocking=True) for x in (drawn, is_chosen.nonzero().T))
        Z, H_chosen = self.read(batch, ids, chosen)
        y = self.predictions(Z)
        task = task_loss(y.flatten(0, 1), batch.labels.repeat(len(y)), power=2)
        AP = sum(
            F.cross_entropy(self.alignment(Z[letters.index(m)]).float(), labels.long())
            for m, labels in is_true.items()
        )
        MMLM = 0 if chosen is None else self.word_loss(H_chosen, batch.text, chosen)
        return task + (MMLM + AP) / len(letters)

    def word_loss(self, H: Tensor, text: Tokens, chosen: Tensor) -> Tensor:
        """The sum over the inputs of each one's mean."""
        assert self.word_head
        which, token = chosen
        logits = self.word_head(H, self.encoder.table).float()
        losses = F.cross_entropy(logits, text.ids[token], reduction="none")
        counts = which.new_zeros(len(self.settings.modalities))
        return (losses / counts.index_add(0, which, torch.ones_like(which))[which]).sum()
