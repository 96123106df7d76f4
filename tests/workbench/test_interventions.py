import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import nsc
from nsc import NSCError
from nsc.models.loaded import hooks_on
from tests.models import tiny

IDS = torch.tensor([[63, 64, 65, 66, 62, 20]])


def states(model, layer, ids=IDS, **more):
    output = model(ids, output_hidden_states=True, **more)
    return output.hidden_states[layer].detach().double().numpy()


@pytest.mark.parametrize("layer", range(4))
@pytest.mark.parametrize("verb", ["erase", "steer"])
def test_a_state_moves_as_the_formula_says(encoder, pet, layer, verb):
    one, before = pet[layer], states(encoder.model, layer)[0]
    target = one.origin + (verb == "steer") * one.scale * one.centre
    with getattr(encoder, verb)(pet, layers=layer, strength=0.7):
        after = states(encoder.model, layer)[0]
    assert_allclose(after[0], before[0])
    assert_allclose(after[1:], (before + 0.7 * (target - before) @ one.matrix)[1:], atol=1e-4)
    assert np.abs(after - before).max() > 0.01


def test_the_controls_do_what_they_are_named_for(encoder, pet):
    one, before = pet[2], states(encoder.model, 2)[0, 1:]
    mean = one.scale * one.centre

    def after(verb, control, **more):
        with verb(pet, layers=2, control=control, **more):
            return states(encoder.model, 2)[0, 1:]

    assert_allclose((after(encoder.erase, "mean") - one.origin) @ mean, 0, atol=1e-2)
    assert_allclose(after(encoder.steer, "mean", strength=2), before + 2 * mean, atol=1e-4)
    draws = [after(encoder.erase, "random", seed=seed) for seed in (0, 0, 1)]
    assert (draws[0] == draws[1]).all() and not np.allclose(draws[0], draws[2])
    assert np.linalg.matrix_rank(after(encoder.erase, "leace") - before, tol=1e-3) == 1


def test_leace_leaves_equal_means_and_the_random_control_an_equal_quota(encoder, pet):
    from nsc.api.intervening import interventions_for

    how = {"steering": False, "strength": 1, "layers": 2, "seed": 0}
    change = interventions_for(pet, encoder._network.info, control="leace", **how)[2]
    means = [
        (h + (change.target - h) @ change.read @ change.write).mean(axis=0) for h in pet.samples[2]
    ]
    assert_allclose(*means, atol=1e-4)
    change = interventions_for(pet, encoder._network.info, control="random", **how)[2]
    assert np.trace(change.read @ change.write) / 32 == pytest.approx(pet[2].quota)


@pytest.mark.parametrize("family", ["GPT2LMHeadModel", "LlamaForCausalLM"])
def test_generation_counts_positions_through_the_cache_and_padding(encoder_of, family):
    encoder = encoder_of(tiny.network(family), tiny.tokenizer(masked=False))
    model, pet = encoder.model, encoder.concept("cat", layers=[0, 2])
    padded = torch.tensor([[0, 0, 63, 64], [20, 21, 22, 23]])
    how = {"max_new_tokens": 4, "min_new_tokens": 4, "output_logits": True}
    for positions in (slice(1, None), [0, 3]):
        with encoder.steer(pet, positions=positions):
            made = model.generate(
                padded, attention_mask=padded > 0, return_dict_in_generate=True, **how
            )
            text = made.sequences[:1, 2:-1]
            whole = model(text).logits[0, 1:]
            cache = model(text[:, :3], use_cache=True).past_key_values
            resumed = model(text[:, 3:], past_key_values=cache).logits[0]
        assert torch.allclose(torch.stack(made.logits)[:, 0], whole, atol=1e-3)
        assert torch.allclose(resumed, whole[2:], atol=1e-3)
        assert not torch.allclose(model(text).logits[0, 1:], whole, atol=1e-2)


def test_hooks_go_even_after_an_error_and_gradients_flow(encoder, pet):
    before = states(encoder.model, 3)
    with pytest.raises(KeyError), encoder.erase(pet), encoder.steer(pet):
        (gradient,) = torch.autograd.grad(
            encoder.model(IDS, labels=IDS).loss, encoder.model.transformer.wpe.weight
        )
        raise KeyError
    assert gradient.abs().sum() > 0
    assert hooks_on(encoder.model) == ()
    assert (states(encoder.model, 3) == before).all()


def test_a_bfloat16_model_and_the_users_embeddings_stay_as_they_are(encoder_of):
    encoder = encoder_of(tiny.network("LlamaForCausalLM").bfloat16(), tiny.tokenizer(masked=False))
    given = torch.ones(1, 3, 32, dtype=torch.bfloat16)
    with encoder.erase(encoder.concept("cat", layers=0)):
        changed = encoder.model(inputs_embeds=given).logits
    assert changed.dtype == torch.bfloat16 and (given == 1).all()
    assert not torch.equal(changed, encoder.model(inputs_embeds=given).logits)


def test_clouds_of_a_named_model_feel_the_erasure_and_the_cache_does_not(encoder_of, tiny_model):
    encoder = encoder_of(tiny_model)

    def cloud():
        return encoder.clouds(["cat", "dog"], layer=1).in_frames("cat").states

    with encoder.erase(encoder.concept("cat")):
        erased = cloud()
    assert not np.allclose(erased, cloud(), atol=1e-2)
    fresh = encoder_of(tiny_model).clouds(["cat", "dog"], layer=1).in_frames("cat").states
    assert_allclose(cloud(), fresh, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layers": 9}, "choose 0 to 3"),
        ({"layers": []}, "empty"),
        ({"positions": -1}, "count from 0"),
        ({"control": "pca"}, "choose one of"),
        ({"strength": float("nan")}, "finite"),
        ({"concept": nsc.Conceptor.fit(np.eye(32))}, "one place"),
        ({"concept": "cat"}, "encoder.concept"),
    ],
)
def test_bad_arguments_are_refused_with_no_hook_left(encoder, pet, options, message):
    with pytest.raises(NSCError, match=message), encoder.erase(**{"concept": pet} | options):
        pass
    assert hooks_on(encoder.model) == ()


@pytest.mark.parametrize("verb", ["erase", "steer"])
def test_a_model_that_was_compiled_and_run_feels_the_change(encoder_of, verb):
    model = tiny.network("LlamaForCausalLM")
    compiled = torch.compile(model, backend="eager")
    encoder = encoder_of(compiled, tiny.tokenizer(masked=False))
    pet, before = encoder.concept("cat"), compiled(IDS).logits
    with getattr(encoder, verb)(pet):
        changed, expected = compiled(IDS).logits, model(IDS).logits
    assert torch.allclose(changed, expected, atol=1e-4)
    assert not torch.allclose(changed, before, atol=1e-2)
    assert torch.allclose(compiled(IDS).logits, before, atol=1e-4)


def test_generation_that_compiles_itself_feels_the_change(encoder_of):
    from transformers import CompileConfig

    model = tiny.network("LlamaForCausalLM")
    encoder = encoder_of(model, tiny.tokenizer(masked=False))
    pet, config = encoder.concept("cat"), CompileConfig(backend="eager", mode=None)
    config._compile_all_devices = True  # as on a GPU

    def last_logits(**more):
        how = {"max_new_tokens": 3, "output_logits": True, "return_dict_in_generate": True}
        return model.generate(IDS, **how, **more).logits[-1]

    static = {"cache_implementation": "static", "compile_config": config}
    before = last_logits(**static)
    with encoder.steer(pet):
        changed, expected = last_logits(**static), last_logits()
    assert torch.allclose(changed, expected, atol=1e-3)
    assert not torch.allclose(changed, before, atol=1e-2)


def test_erasing_at_the_defaults_hides_unseen_members_and_leaves_the_others():
    encoder = nsc.Encoder("openai-community/gpt2")
    fruit = encoder.concept(["apple", "banana", "cherry", "grape", "lemon", "peach", "melon"])
    names = ["fruit", "metal", "bird", "vehicle"]
    ids = [encoder.tokenizer(f" {name}").input_ids[0] for name in names]
    asked = ["pear", "mango", "plum", "strawberry", "zinc", "pigeon", "truck"]
    inputs = encoder.tokenizer([f"The {term} is a type of" for term in asked], return_tensors="pt")

    def answers():
        return [names[best] for best in encoder.model(**inputs).logits[:, -1, ids].argmax(dim=1)]

    before = answers()
    with encoder.erase(fruit, control="random"):
        assert answers() == before == ["fruit"] * 4 + names[1:]
    with encoder.erase(fruit):
        after = answers()
    assert after.count("fruit") <= 1 and after[4:] == names[1:]
