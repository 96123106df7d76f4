import platform

import pytest
import torch
from lightning.fabric import accelerators
from lightning.pytorch.accelerators import CUDAAccelerator

from nsc.errors import NSCError
from nsc.models import int8
from nsc.models.int8 import Int8Linear
from nsc.models.text_encoder import TextEncoder
from nsc.models.trainer import devices
from nsc.options.model import Model, Trainer

pytestmark = pytest.mark.skipif(
    platform.machine().lower() not in ("x86_64", "amd64"), reason="int8 needs x86-64"
)
CPU = Trainer(accelerator="cpu")
SENTENCES = (
    "a {kumquat} is a kind of {}.",
    "She left the {violin} on the train to Leeds, and never saw it again.",
    "the {sparrow} and every other {}",
)


def error(layer, inputs, weight, bias):
    exact = inputs @ weight.T + bias
    return float((layer(inputs) - exact).norm() / exact.std(dim=0).norm() / len(inputs) ** 0.5)


def test_outlier_channels_do_not_take_up_the_range():
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(64, 256), torch.randn(64), torch.randn(200, 256)
    inputs[:, 7] += 300
    spread, mean = torch.std_mean(inputs[:100], dim=0)
    careful = Int8Linear(weight, bias, mean, spread)
    careless = Int8Linear(weight, bias, torch.zeros(256), torch.ones(256))
    assert error(careful, inputs[100:], weight, bias) < 0.03
    assert error(careless, inputs[100:], weight, bias) > 0.2


def test_the_largest_products_do_not_saturate():
    weight, inputs = torch.ones(16, 256), torch.ones(4, 256)
    inputs[:, 0] = 0
    layer = Int8Linear(weight, None, torch.zeros(256), torch.ones(256))
    torch.testing.assert_close(layer(inputs), torch.full((4, 16), 255.0))


@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", "openai-community/gpt2"])
def test_states_stay_near_float32(name, encode):
    exact, rounded = (
        encode(TextEncoder(Model(name, quantize=way), CPU), *SENTENCES, layers=[8, 12], head=True)
        for way in (None, "int8")
    )
    pairs = [(exact.head_states, rounded.head_states)]
    pairs += [(exact.spans[layer], rounded.spans[layer]) for layer in (8, 12)]
    for first, second in pairs:
        assert torch.cosine_similarity(torch.tensor(first), torch.tensor(second)).min() > 0.99
        assert abs(first - second).max() > 1e-3


def test_a_model_that_int8_harms_is_refused(small_bert, monkeypatch):
    monkeypatch.setattr(int8, "LEAST_COSINE", 0.999999)
    with pytest.raises(NSCError, match="too much"):
        TextEncoder(Model(small_bert, quantize="int8"), CPU)


def test_int8_takes_the_cpu_unless_a_gpu_is_asked_for(small_bert, monkeypatch):
    for kind in (CUDAAccelerator, accelerators.CUDAAccelerator):
        monkeypatch.setattr(kind, "is_available", staticmethod(lambda: True))
    monkeypatch.setattr(CUDAAccelerator, "parse_devices", staticmethod(lambda _: [0]))
    assert devices(Trainer()) == [torch.device("cuda", 0)]
    encoder = TextEncoder(Model(small_bert, quantize="int8"), Trainer())
    assert any(isinstance(module, Int8Linear) for module in encoder.modules())
    with pytest.raises(NSCError, match=r"needs trainer\.accelerator=cpu"):
        TextEncoder(Model(small_bert, quantize="int8"), Trainer(accelerator="gpu"))


def test_int8_needs_full_precision_around_it(small_bert):
    with pytest.raises(NSCError, match="32-true"):
        TextEncoder(Model(small_bert, quantize="int8"), Trainer(precision="bf16-true"))


@pytest.mark.parametrize(
    ("wide", "vnni", "warned"), [(True, False, True), (True, True, False), (False, False, False)]
)
def test_a_processor_on_which_int8_will_not_pay_is_named(
    small_bert, wide, vnni, warned, monkeypatch, caplog
):
    found = dict(torch.cpu.get_capabilities())
    assert {"avx512_f", "avx512_vnni"} <= found.keys()
    found |= {"avx512_f": wide, "avx512_vnni": vnni}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: found)
    TextEncoder(Model(small_bert, quantize="int8"), CPU)
    assert ("hardly be faster" in caplog.text) == warned
