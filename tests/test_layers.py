import pytest
import torch
import torch.nn.functional as F

from msa_lib.models.layers import Dropout, Linear


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.3), torch.ones(50_001, 4)
    dropped = dropout(ones)
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([0.3] * 4, abs=0.01)
    assert dropped.max() == pytest.approx(1 / 0.7)
    assert torch.equal(dropout.eval()(ones), ones)


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("rows", [1, 40])
def test_linear_and_its_gradients_equal_torchs(bias, rows):
    torch.manual_seed(0)
    layer, x = Linear(70, 90, bias=bias), torch.randn(30, rows, 70, requires_grad=True)
    inputs, found = [x, *layer.parameters()], []
    for y in (layer(x.transpose(0, 1)), F.linear(x.transpose(0, 1), layer.weight, layer.bias)):
        found.append([y, *torch.autograd.grad(y.sin().sum(), inputs)])
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-4)
