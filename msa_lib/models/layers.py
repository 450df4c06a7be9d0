"""Parts that several papers use."""

from typing import Any

import torch
from torch import Tensor, nn

# With AVX-512, oneDNN's float32 products are up to twice as fast as those that torch defaults to.
HAS_ONEDNN = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)

ONEDNN_PRODUCT = 2**22  # multiplications; a smaller product does not repay building its kernel


def max_pool(states: Tensor, groups: Tensor, count: int) -> Tensor:
    """(n, width) -> (count, width): each group's maximum, or zeros for an empty group."""
    index = groups[:, None].expand_as(states)
    pooled = states.new_zeros(count, states.shape[1])
    return pooled.scatter_reduce(0, index, states, "amax", include_self=False)


def blank_table(rows: int, width: int, sparse: bool = False) -> nn.Embedding:
    """With no values drawn: on the meta device, drawing them imports torch's compiler."""
    return nn.Embedding.from_pretrained(torch.empty(rows, width), freeze=False, sparse=sparse)


class Dropout(nn.Dropout):
    """`nn.Dropout` with four masks from each 64 random bits: on a CPU, drawing them is the cost."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p in (0, 1) or not input.is_cpu:
            return super().forward(input)
        bits = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        kept = draws.ge_(int(self.p * 2**16) - 2**15).to(input.dtype)
        return input * kept.div_(1 - self.p)


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")


class _OneDNNProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return onednn_linear(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (to_x, to_weight, to_bias) = ctx.saved_tensors, ctx.needs_input_grad
        flat = gradients[0].reshape(-1, len(weight))
        return (
            onednn_linear(flat, weight.T).view(x.shape) if to_x else None,
            onednn_linear(flat.T, x.reshape(len(flat), -1).T) if to_weight else None,
            flat.sum(dim=0) if to_bias else None,
        )


class Linear(nn.Linear):
    """`nn.Linear`, with its large float32 products on oneDNN where that is faster."""

    def forward(self, input: Tensor) -> Tensor:
        is_plain = input.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        is_large = input.numel() * self.out_features >= ONEDNN_PRODUCT
        if HAS_ONEDNN and input.is_cpu and is_plain and is_large:
            return _OneDNNProduct.apply(input, self.weight, self.bias)
        return super().forward(input)


class PackedLinear(nn.Module):
    """A linear layer that only predicts, its weights laid out once for oneDNN's kernels."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 1024)
        self.bias = None if layer.bias is None else layer.bias.detach()

    def forward(self, x: Tensor) -> Tensor:
        return onednn_linear(x.to(self.weight.dtype), self.weight, self.bias)


def for_inference[Module: nn.Module](model: Module, precision: torch.dtype | None) -> Module:
    """Its linear layers are cast and laid out once, not at each call. It can train no more."""
    model.eval()
    for parent in list(model.modules()):
        for name, layer in list(parent.named_children()):
            if isinstance(layer, nn.Linear):
                layer.to(precision or torch.float32)
                if HAS_ONEDNN and layer.weight.is_cpu:
                    setattr(parent, name, PackedLinear(layer))
    return model
