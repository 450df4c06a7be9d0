"""The cheap baseline: logistic regression on a turn's words and pairs, and the turn before it."""

from dataclasses import dataclass
from itertools import pairwise

from scipy import sparse

from msa_lib.data.dialogues import Dialogues
from msa_lib.models.linear import SparseLinear

FEATURES = 2**18  # hashed, so there is no vocabulary
CONTEXT_WEIGHT = 0.25


@dataclass(frozen=True)
class BagSettings:
    strength: float = 1.0  # scikit-learn's C
    balance: float = 0.0


class TurnBag(SparseLinear):
    def __init__(self, classes: int, settings: BagSettings) -> None:
        super().__init__(FEATURES, classes)
        self.settings = settings

    def features(self, dialogues: Dialogues) -> sparse.csr_matrix:
        from sklearn.feature_extraction import FeatureHasher  # slow to import

        rows = []
        for dialogue in dialogues.dialogues:
            before: list[str] = []
            for turn in dialogue:
                words = turn.words
                if turn.label is not None:
                    pairs = map(" ".join, pairwise(["<start>", *words, "<end>"]))
                    context = {f"<before> {word}": CONTEXT_WEIGHT for word in before}
                    rows.append(dict.fromkeys([*words, *pairs], 1.0) | context)
                before = words
        return FeatureHasher(FEATURES).transform(rows) if rows else sparse.csr_matrix((0, FEATURES))
