import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nsc.taxonomy.gold import Gold
from nsc.tuning.tasks import GoldSplit, held_out

TERMS = list("abcdefgh")
ARCS = st.lists(st.permutations(TERMS).map(lambda order: tuple(order[:2])), unique=True)


def test_the_share_is_seeded_and_ignores_order():
    names = [f"term {n}" for n in range(20)]
    assert len(held_out(names, 0.3, 0)) == 6
    assert held_out(names, 0.3, 0) == held_out(reversed(names), 0.3, 0) != held_out(names, 0.3, 1)
    assert [len(held_out(names, share, 0)) for share in (0, 0.001, 0.999)] == [0, 1, 19]
    assert not held_out("abc", 0.5, 0)


@pytest.mark.parametrize("complete", [True, False])
@settings(max_examples=60, deadline=None, derandomize=True)
@given(drawn=ARCS, answers=ARCS, others=ARCS)
def test_held_out_answers_never_move_the_tuned_score(complete, drawn, answers, others):
    held = frozenset("abc")
    changed = [arc for arc in answers if arc[1] not in held] + [a for a in others if a[1] in held]
    first, second = (GoldSplit(Gold(tuple(arcs), complete), held) for arcs in (answers, changed))
    assert first.edge_f1(drawn, held=False) == second.edge_f1(drawn, held=False)


@pytest.mark.parametrize(("complete", "with_unlisted"), [(True, 2 / 3), (False, 1)])
def test_unlisted_arcs_are_errors_only_for_a_complete_gold(complete, with_unlisted):
    split = GoldSplit(Gold((("a", "b"), ("a", "c")), complete), frozenset("c"))
    assert split.edge_f1([("a", "b"), ("d", "e")], held=False) == pytest.approx(with_unlisted)
    assert split.edge_f1([("a", "b"), ("d", "e")], held=True) == 0
    everything = [(p, c) for p in TERMS for c in TERMS if p != c]
    assert split.edge_f1(everything, held=False) < 0.25
