import networkx as nx
import numpy as np
import pytest
import torch

import nsc
from nsc import NSCError
from nsc.models.loaded import hooks_on
from nsc.models.patching import Patch, Patcher, Prompt
from nsc.text.frames import Frame
from nsc.workbench.causal import margin
from tests.models import tiny

COLUMNS = ["parent", "child", "effect", "low", "high", "p_value", "supported"]
BIRDS = ["sparrow", "pigeon", "hawk"]


def family(parent, children):
    return [(parent, child) for child in children]


@pytest.fixture(scope="module")
def gpt2():
    return nsc.Encoder("openai-community/gpt2")


def test_true_arcs_are_supported_and_a_stray_is_not(gpt2):
    arcs = family("bird", [*BIRDS, "trout"])
    arcs += family("musical instrument", ["violin", "flute", "cello"])
    table = nsc.causal_test(gpt2, arcs)
    assert list(table) == COLUMNS
    assert list(zip(table.parent, table.child, strict=True)) == arcs
    # The test has not the power to support every true arc, and misses the cello.
    assert list(table.supported[:6]) == [True, True, True, False, True, True]
    assert (table.low <= table.effect).all() and (table.effect <= table.high).all()
    assert (table.low[table.supported] > 0).all()


@pytest.mark.parametrize(
    ("parent", "children"), [("fish", BIRDS), ("owl", [*BIRDS[:2], "bird"]), ("hammer", BIRDS)]
)
def test_a_neighbour_a_sibling_or_a_stranger_is_no_parent(gpt2, parent, children):
    assert not nsc.causal_test(gpt2, family(parent, children)).supported.any()


def test_knowing_the_arc_is_not_enough_without_an_effect_of_the_patch(gpt2):
    curve = nsc.causal_test(gpt2, family("bird", BIRDS), layers=[6, 12], by_layer=True)
    assert curve.groupby("layer").supported.sum().to_dict() == {6: 3, 12: 0}
    # The sparrow is left out of the concept, so these siblings make none of birds.
    table = nsc.causal_test(gpt2, family("bird", ["sparrow", "treaty", "wedding"]), details=True)
    assert not table.supported.any() and table.null[0] in ("no patch", "wrong parents")


@pytest.mark.parametrize("name", ["GPT2LMHeadModel", "BertForMaskedLM", "BloomForCausalLM"])
def test_batched_patches_and_words_are_what_plain_passes_give(encoder_of, name):
    masked = "Masked" in name
    model, tokenizer = tiny.network(name), tiny.tokenizer(masked)
    encoder = encoder_of(model, tokenizer)
    patcher = Patcher(encoder.options.model, encoder.options.trainer)
    direction, words = np.eye(32)[3], [(70,), (20, 21, 22), (20, 23)]
    passage = Frame("up", "the {term} is a [MASK]").fill("cat")
    coordinates = [None, 9.0, -9.0]
    prompts = [Prompt(passage, words, {1: Patch(direction, c)} if c else {}) for c in coordinates]
    found = patcher.ask(prompts).words

    def plain(coordinate, word):
        def patch(states):
            states[0, 1 + masked, 3] = coordinate or states[0, 1 + masked, 3]

        start, total = tokenizer("the cat is a").input_ids[: 4 + masked], 0
        for place, token in enumerate(word):
            end = [tokenizer.mask_token_id] * (len(word) - place) + [3] if masked else []
            with torch.no_grad(), encoder._network.hook(1, patch):
                logits = model(torch.tensor([[*start, *word[:place], *end]])).logits
            total += logits[0, len(start) + place - (not masked)].log_softmax(0)[token].item()
        return total

    expected = [[plain(coordinate, word) for word in words] for coordinate in coordinates]
    np.testing.assert_allclose(found, expected, atol=2e-3)
    assert np.ptp(expected, axis=0).min() > 0.01
    assert hooks_on(model) == ()


@pytest.mark.parametrize("masked", [False, True])
def test_an_untrained_model_supports_nothing_and_small_families_are_named(
    encoder_of, masked, caplog
):
    model = tiny.network("BertForMaskedLM" if masked else "GPT2LMHeadModel")
    graph = nx.DiGraph([*family(0, [1, 2, 3]), *family(1, [4, 5])])
    labels = ["fruit", "cat", "dog", "hot dog", "pug", "tabby"]
    nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
    table = nsc.causal_test(encoder_of(model, tiny.tokenizer(masked)), graph, by_layer=True)
    assert list(table.layer.unique()) == [0, 1, 2] and not table.supported.any()
    assert list(table.effect.isna()) == list(table.parent == 1)
    assert "arcs from 'cat' are not tested" in caplog.text


def test_the_interval_covers_the_truth_when_carriers_and_terms_both_vary():
    rng = np.random.default_rng(0)
    tables = (rng.normal(size=(8, 1)) + 2 * rng.normal(size=(1, 30)) for _ in range(400))
    margins = [margin(table) for table in tables]
    assert 0.92 < np.mean([one.low < 0 < one.high for one in margins]) < 0.98
    assert all((one.p_value < 0.025) == (one.low > 0) for one in margins)


def test_support_allows_for_the_number_of_arcs(encoder, monkeypatch):
    def supported(p_values):
        found = iter(p_values)
        monkeypatch.setattr("nsc.workbench.causal._least", lambda _: (1, 0, 2, next(found), ""))
        return list(nsc.causal_test(encoder, family("fruit", ["cat", "dog", "of"])).supported)

    assert supported([0.02, 0.02, 0.02]) == [True] * 3
    assert supported([0.02, 0.9, 0.9]) == [False] * 3


@pytest.mark.parametrize(
    ("arcs", "options", "message"),
    [
        ([("cat",)], {}, "pairs"),
        (nx.DiGraph([("cat", "cat")]), {}, "own parent"),
        (family("fruit", BIRDS), {"layers": 9}, "choose 0 to 3"),
    ],
)
def test_bad_arguments_are_refused(encoder, arcs, options, message):
    with pytest.raises(NSCError, match=message):
        nsc.causal_test(encoder, arcs, **options)
