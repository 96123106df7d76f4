import pytest

from nsc.errors import NSCError
from nsc.options.search import Anneal, Constraints, Objective


def test_a_weight_of_zero_is_not_taken_for_the_default():
    assert Objective("published", arc_density=0).weights[:2] == (1, 0)


def test_arcs_may_be_strings_or_pairs():
    given = Constraints(require=["a > b", ("a", "b"), ["x>y", 1984]], forbid="b>a", taxonomy=None)
    assert given == Constraints(require=[("a", "b"), ("x>y", "1984")], forbid=[("b", "a")])


@pytest.mark.parametrize(
    ("option", "values", "message"),
    [
        (Objective, {"name": "best"}, "objective=best"),
        (Objective, {"arc_density": -1}, "objective.arc_density=-1"),
        (Objective, {"target_children": 0}, "objective.target_children=0"),
        (Anneal, {"steps": 0}, "solver.steps=0"),
        (Anneal, {"schedule": "fast"}, "solver.schedule=fast"),
        (Constraints, {"require": ["a"]}, "constraints.require holds 'a'"),
        (Constraints, {"forbid": ["a>b>c"]}, "constraints.forbid"),
        (Constraints, {"forbid": 3}, "constraints.forbid"),
    ],
)
def test_a_bad_value_is_named(option, values, message):
    with pytest.raises(NSCError, match=message):
        option(**values)
