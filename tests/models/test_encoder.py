import json
import multiprocessing
import shutil
import signal
from fractions import Fraction

import numpy as np
import pytest
import torch
import transformers
from lightning.pytorch.trainer.connectors import accelerator_connector
from safetensors.torch import load_file, save_file

from nsc.errors import NSCError
from nsc.models.text_encoder import TextEncoder, load_encoder
from nsc.options.model import Model, Trainer

CPU = Trainer(accelerator="cpu")
FRAME = "the {cat} is a {}."


@pytest.fixture(scope="module")
def encoder(small_bert):
    return TextEncoder(Model(small_bert), CPU)


@pytest.fixture(scope="module")
def plain(small_bert):
    tokenizer = transformers.AutoTokenizer.from_pretrained(small_bert)
    network = transformers.AutoModelForMaskedLM.from_pretrained(small_bert).requires_grad_(False)
    return lambda text: network(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)


@pytest.fixture
def copy(small_bert, tmp_path):
    return shutil.copytree(small_bert, tmp_path / "model")


@pytest.fixture(scope="module")
def groups(passage):
    """Groups that are empty, smaller than a chunk and larger than one, with no two rows alike."""
    sizes = [0, 3, 900, 0, 1, 250, 40, 0]
    endings = ["", " is a {}", " and {dogs} are {} or {}"]
    return [
        [passage(f"{'very ' * (n % 5)}{{cat {group} {n}}}{endings[n % 3]}.") for n in range(size)]
        for group, size in enumerate(sizes)
    ]


def collect(encoder, groups):
    found = []
    encoder.encode(groups, lambda *pair: found.append(pair), layers=[1, 3], head=True)
    assert [index for index, _ in found] == list(range(len(groups)))
    return [states for _, states in found]


def test_each_group_gets_its_own_states_in_order(encoder, groups):
    for group, states in zip(groups, collect(encoder, groups), strict=True):
        assert len(states.spans[3]) == sum(len(passage.spans) for passage in group)
        assert len(states.slots[1]) == len(states.head_states) == sum(len(p.slots) for p in group)
        for number in range(0, len(group), 37):
            (alone,) = collect(encoder, [[group[number]]])
            span = sum(len(passage.spans) for passage in group[:number])
            slot = sum(len(passage.slots) for passage in group[:number])
            for whole, part, start in (
                (states.spans[3], alone.spans[3], span),
                (states.slots[1], alone.slots[1], slot),
                (states.log_normaliser, alone.log_normaliser, slot),
            ):
                np.testing.assert_allclose(whole[start : start + len(part)], part, atol=1e-4)


def test_nothing_to_encode_gives_empty_states(encoder):
    assert collect(encoder, []) == []
    assert collect(encoder, [[]])[0].spans[3].shape == (0, 32)


def test_two_processes_give_the_same_rows_once_each(small_bert, encoder, groups):
    shared = TextEncoder(Model(small_bert), Trainer(accelerator="cpu", devices=2))
    workers = set()
    found = []

    def sink(index, states):
        workers.update(child.pid for child in multiprocessing.active_children())
        found.append((index, states))

    before = {child.pid for child in multiprocessing.active_children()}
    shared.encode(groups, sink, layers=[1, 3], head=True)
    assert len(workers - before) == 2
    assert {child.pid for child in multiprocessing.active_children()} <= before
    assert [index for index, _ in found] == list(range(len(groups)))
    for (_, ours), expected in zip(found, collect(encoder, groups), strict=True):
        np.testing.assert_allclose(ours.spans[3], expected.spans[3], atol=1e-4)
        np.testing.assert_allclose(ours.head_states, expected.head_states, atol=1e-4)


def test_an_error_in_another_process_gets_its_own_line_and_ends_them_all(
    small_bert, passage, capfd, monkeypatch
):
    # As in a notebook.
    monkeypatch.setattr(accelerator_connector, "_IS_INTERACTIVE", True)
    shared = TextEncoder(Model(small_bert), Trainer(accelerator="cpu", devices=2))
    groups = [[passage("the " * 4000 + "{cat}")], [passage("a {\u200b} here")]]
    before = set(multiprocessing.active_children())
    with pytest.raises(NSCError, match=r"^[^\n]* has no token for [^\n]*$"):
        shared.encode(groups, lambda *_: None, layers=[1])
    assert [line.split()[0] for line in capfd.readouterr().err.splitlines()] == ["Encoding"]
    assert set(multiprocessing.active_children()) <= before


def test_encoding_leaves_the_users_random_stream_alone(encoder, encode):
    before = torch.get_rng_state()
    encode(encoder, FRAME)
    assert torch.equal(torch.get_rng_state(), before)


def test_a_target_past_the_length_limit_is_read_in_a_window(encoder, encode, plain):
    states = encode(encoder, "the " * 500 + "{cat}")
    expected = plain("the " * 29 + "cat").hidden_states[3][0, 30]
    np.testing.assert_allclose(states.spans[3][0], expected, atol=1e-4)


def test_unknown_tokens_get_one_warning(encoder, encode, caplog):
    encode(encoder, "a {🐈} here", "a {🐈} there", "a {cat}")
    (record,) = caplog.records
    assert "'🐈' only as its unknown token" in record.getMessage()


def test_lightning_leaves_no_noise_and_no_files(encoder, encode, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    encode(encoder, FRAME)
    out, err = capfd.readouterr()
    assert out == ""
    assert [line.split()[0] for line in err.splitlines()] == ["Encoding"]
    assert not list(tmp_path.iterdir())


def test_ctrl_c_reaches_the_caller(encoder, passage):
    def interrupt(*_):
        raise KeyboardInterrupt

    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        encoder.encode([[passage(FRAME)]], interrupt, layers=[1])
    assert signal.getsignal(signal.SIGINT) is handler


def test_sigterm_is_not_swallowed_while_encoding(encoder, passage):
    during = []
    encoder.encode(
        [[passage(FRAME)]], lambda *_: during.append(signal.getsignal(signal.SIGTERM)), layers=[1]
    )
    assert during == [signal.getsignal(signal.SIGTERM)]


@pytest.mark.parametrize("precision", ["bf16-mixed", "bf16-true", "64-true"])
def test_other_precisions_give_float32_near_the_exact(small_bert, encoder, encode, precision):
    other = TextEncoder(Model(small_bert), Trainer(accelerator="cpu", precision=precision))
    states, exact = encode(other, FRAME, head=True), encode(encoder, FRAME, head=True)
    assert states.spans[3].dtype == states.head_states.dtype == np.float32
    assert 0 < np.abs(states.spans[3] - exact.spans[3]).max() < 0.2


@pytest.mark.parametrize(
    "options", [{"accelerator": "abacus"}, {"devices": 0}, {"precision": 12}, {"devices": "many"}]
)
def test_impossible_trainer_options_get_one_line(small_bert, options):
    with pytest.raises(NSCError, match=r"^Lightning cannot use [^\n]*$"):
        TextEncoder(Model(small_bert), Trainer(**options))


def test_a_named_module_replaces_the_layer(small_bert, encoder, encode):
    layer = TextEncoder(Model(small_bert, module="encoder.layer.1"), CPU)
    states, expected = (
        encode(layer, FRAME, head=True),
        encode(encoder, FRAME, layers=[2], head=True),
    )
    np.testing.assert_allclose(states.spans[3], expected.spans[2], atol=1e-4)
    np.testing.assert_allclose(states.log_normaliser, expected.log_normaliser, atol=1e-4)
    neurons = TextEncoder(Model(small_bert, module="bert.encoder.layer.0.intermediate"), CPU)
    assert encode(neurons, FRAME).slots[3].shape == (1, 64)
    in_head = TextEncoder(Model(small_bert, module="cls.predictions.transform"), CPU)
    np.testing.assert_allclose(encode(in_head, FRAME).slots[3], expected.head_states, atol=1e-4)


@pytest.mark.parametrize(
    ("module", "reason"),
    [
        ("encoder.layers.1", r"nearest names are encoder\.layer\.1"),
        ("encoder.layer", "does not run"),
    ],
)
def test_a_module_that_gives_no_states_is_refused(small_bert, encode, module, reason):
    with pytest.raises(NSCError, match=reason):
        encode(TextEncoder(Model(small_bert, module=module), CPU), FRAME)


def test_random_weights_are_the_same_each_time_and_not_the_checkpoints(small_bert, encoder, encode):
    first = encode(TextEncoder(Model(small_bert, weights="random"), CPU), FRAME).spans[3]
    torch.manual_seed(5)
    again = encode(TextEncoder(Model(small_bert, weights="random"), CPU), FRAME).spans[3]
    np.testing.assert_array_equal(first, again)
    assert np.abs(first - encode(encoder, FRAME).spans[3]).max() > 0.5


def test_a_half_precision_checkpoint_runs_in_float32(copy):
    transformers.AutoModelForMaskedLM.from_pretrained(copy).half().save_pretrained(copy)
    assert {p.dtype for p in TextEncoder(Model(copy), CPU).network.parameters()} == {torch.float32}


def test_a_fine_tuned_classifier_has_no_head_and_the_same_states(copy, encoder, encode):
    transformers.AutoModelForSequenceClassification.from_pretrained(copy).save_pretrained(copy)
    states = encode(TextEncoder(Model(copy), CPU), FRAME, head=True)
    assert states.head_states is None
    np.testing.assert_allclose(states.spans[3], encode(encoder, FRAME).spans[3], atol=1e-5)


def test_missing_weights_are_never_left_random(copy):
    weights = load_file(copy / "model.safetensors")
    del weights["bert.encoder.layer.1.output.dense.weight"]
    save_file(weights, copy / "partial.safetensors")
    (copy / "partial.safetensors").replace(copy / "model.safetensors")
    with pytest.raises(NSCError, match="lacks 1 of its weights"):
        TextEncoder(Model(copy), CPU)


def test_a_truncated_checkpoint_gets_one_line(copy):
    weights = copy / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:100_000])
    with pytest.raises(NSCError, match=r"^Cannot load model\.name=[^\n]*$"):
        TextEncoder(Model(copy), CPU)


def test_a_folder_without_its_tokenizer_is_refused(copy):
    for file in copy.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(NSCError, match="tokenizer"):
        TextEncoder(Model(copy), CPU)


def test_a_torch_checkpoint_may_hold_only_tensors(copy, encoder, encode):
    weights = {k: v.clone() for k, v in load_file(copy / "model.safetensors").items()}
    (copy / "model.safetensors").unlink()
    torch.save(weights, copy / "pytorch_model.bin")
    states = encode(TextEncoder(Model(copy), CPU), FRAME, head=True)
    np.testing.assert_allclose(states.head_states, encode(encoder, FRAME, head=True).head_states)
    torch.save(weights | {"note": Fraction(1, 3)}, copy / "pytorch_model.bin")
    with pytest.raises(NSCError, match="Cannot load"):
        TextEncoder(Model(copy), CPU)


def test_remote_code_is_refused_by_default(copy):
    config = json.loads((copy / "config.json").read_text())
    config |= {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}
    (copy / "config.json").write_text(json.dumps(config))
    (copy / "mine.py").write_text("raise SystemExit('the code ran')")
    with pytest.raises(NSCError, match=r"model\.trust_remote_code=true"):
        TextEncoder(Model(copy), CPU)


def test_a_model_of_another_modality_is_refused():
    with pytest.raises(NSCError, match="reads image"):
        TextEncoder(Model("facebook/dinov2-small"), CPU)


def test_the_loaded_encoder_is_reused_until_its_folder_changes(copy):
    first = load_encoder(Model(copy), CPU)
    assert load_encoder(Model(copy), CPU) is first
    (copy / "config.json").write_text((copy / "config.json").read_text() + "\n")
    assert load_encoder(Model(copy), CPU) is not first
