"""The RNN's and RNTN's composition, with the gradient written out.

With x = [b; c] and S[k] = V[k] + V[k]^T, the pre-activation is z_k = (S[k] x) . x / 2 + (W x)_k.
Given the error delta at z:

    dE/dx    = W^T delta + sum_k delta_k S[k] x      S[k] x is kept from the forward pass
    dE/dV[k] = delta_k x x^T                         one product a batch, on half of x x^T
"""

from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from msa_lib.models.layers import HAS_ONEDNN, onednn_linear
from msa_lib.models.rntn.levels import TreeBatch, node_buffer


def fast_fold(
    leaves: Tensor, batch: TreeBatch, W: Tensor, bias: Tensor, V: Tensor | None, tanh: bool
) -> Tensor:
    """(words, d) -> (nodes, d)."""
    return _FastFold.apply(leaves, W, bias, V, batch, tanh, torch.is_grad_enabled())


class _FastFold(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        leaves: Tensor,
        W: Tensor,
        bias: Tensor,
        V: Tensor | None,
        batch: TreeBatch,
        tanh: bool,
        for_backward: bool,
    ) -> Tensor:
        d = leaves.shape[1]
        nodes = node_buffer(leaves, batch)
        S = None if V is None else (V + V.mT).transpose(0, 1).reshape(2 * d, -1)  # (2d, d * 2d)
        W_T = W.T
        ctx.slices = []
        for children, z in batch.levels(nodes):
            x = nodes.index_select(0, children).view(-1, 2 * d)
            torch.addmm(bias, x, W_T, out=z)
            if S is not None:
                Sx = _product(x, S).view(-1, d, 2 * d)
                z.unsqueeze(1).baddbmm_(x.unsqueeze(1), Sx.mT, alpha=0.5)
                if for_backward:
                    ctx.slices.append(Sx)
            if tanh:
                z.tanh_()
        ctx.save_for_backward(nodes, W)
        ctx.batch, ctx.tanh, ctx.has_tensor = batch, tanh, V is not None
        return nodes

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, errors: Tensor) -> tuple[Tensor | None, ...]:
        (nodes, W), batch = ctx.saved_tensors, ctx.batch
        d, n_words = nodes.shape[1], len(batch.words)
        errors = errors.clone(memory_format=torch.contiguous_format)
        slopes = (1 - nodes[n_words:].square()).split_with_sizes(batch.level_sizes)
        # A child has one parent, so its two errors can be summed here and written back plainly.
        own_errors = errors.index_select(0, batch.children).view(-1, 2 * d)
        to_children = own_errors.split_with_sizes(batch.level_sizes)
        for level, (children, delta) in reversed(list(enumerate(batch.levels(errors)))):
            if ctx.tanh:
                delta.mul_(slopes[level])
            to_x = to_children[level].addmm_(delta, W)  # (n, 2d)
            if ctx.has_tensor:
                to_x.unsqueeze(1).baddbmm_(delta.unsqueeze(1), ctx.slices[level])
            errors.index_copy_(0, children, to_x.view(-1, d))
        x = nodes.index_select(0, batch.children).view(-1, 2 * d)  # (parents, 2d)
        delta = errors[n_words:]  # (parents, d)
        to_V = _tensor_gradient(delta, x) if ctx.has_tensor else None
        return errors[:n_words], delta.T @ x, delta.sum(0), to_V, None, None, None


def _tensor_gradient(delta: Tensor, x: Tensor) -> Tensor:
    """(n, d), (n, 2d) -> (d, 2d, 2d): the sum of delta_k x x^T.

    x x^T is symmetric, so its first d + 1 diagonals, wrapped round, hold every product.
    """
    d = delta.shape[1]
    spare = (0, 0, 0, -len(x) % 32)  # zero rows, so that few shapes recur
    x, delta = F.pad(x, spare), F.pad(delta, spare)
    columns = torch.cat([x.T, x.T[:d]])  # (3d, n)
    shifted = columns.unfold(0, 2 * d, 1).mT  # (d + 1, 2d, n)
    products = torch.mul(shifted, columns[: 2 * d], out=x.new_empty(shifted.shape))
    halves = _product(products.flatten(0, 1), delta).T.contiguous()  # (d, (d + 1) * 2d)
    return halves.gather(1, _wrapped_diagonals(d, x.device).expand(d, -1)).view(d, 2 * d, 2 * d)


def _product(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b`. On an AMD CPU with AVX-512, oneDNN is twice as fast as torch's default, MKL."""
    rows = len(a)
    if not (HAS_ONEDNN and a.is_cpu and a.dtype == torch.float32 and rows >= 12 and a.numel()):
        return a @ b
    if rows % 4:  # it compiles and keeps a kernel for every shape
        a = F.pad(a, (0, 0, 0, -rows % 4))
    return onednn_linear(a, b.T)[:rows]


@cache
def _wrapped_diagonals(d: int, device: torch.device) -> Tensor:
    """(2d * 2d,) where the product x_i x_j is among the wrapped diagonals."""
    i, j = torch.cartesian_prod(torch.arange(2 * d), torch.arange(2 * d)).T
    shift = (j - i) % (2 * d)
    return torch.where(shift <= d, shift * 2 * d + i, (2 * d - shift) * 2 * d + j).to(device)
