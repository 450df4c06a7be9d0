"""The read-out of the cheap baselines, which scikit-learn fits and this runs and saves."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn

NEVER = -1e4  # the logit of a class that training lacks


class SparseLinear(nn.Module):
    """logits = weight @ features + bias."""

    weight: torch.Tensor
    bias: torch.Tensor

    def __init__(self, n_features: int, n_classes: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(n_classes, n_features))
        self.register_buffer("bias", torch.zeros(n_classes))

    def forward(self, features: sparse.csr_matrix | np.ndarray) -> torch.Tensor:
        """(examples, features) -> (examples, classes)"""
        return torch.from_numpy(features @ self.weight.cpu().numpy().T).float() + self.bias.cpu()

    def probabilities(self, features: sparse.csr_matrix | np.ndarray) -> np.ndarray:
        return self(features).softmax(dim=1).numpy()

    def fit(
        self, learner: Any, features: Any, labels: np.ndarray, weights: np.ndarray | None = None
    ) -> None:
        """Take the weights of a linear classifier, or of multinomial naive Bayes."""
        is_bayes = not hasattr(learner, "decision_function")
        # Unused columns only slow a solver, but naive Bayes' smoothing counts them.
        used = np.arange(features.shape[1]) if is_bayes else np.unique(features.indices)
        learner.fit(features[:, used], labels, sample_weight=weights)
        self.take_from(learner, used)

    def take_from(self, learner: Any, used: np.ndarray) -> None:
        """`learner` has been fitted on the columns `used`."""
        if not hasattr(learner, "decision_function"):
            weight, bias = learner.feature_log_prob_, learner.class_log_prior_
        else:
            weight, bias = learner.coef_, learner.intercept_
        if len(weight) < len(learner.classes_):  # two classes share one margin
            weight, bias = np.vstack([0 * weight, weight]), np.array([0, *bias])
        self.bias.fill_(NEVER)
        self.bias[learner.classes_] = self.bias.new_tensor(bias)
        self.weight[learner.classes_[:, None], used] = self.weight.new_tensor(weight)
