"""The annealer's compiled loop.

A move is a small set of arcs to flip. Its effect on the objective needs only those arcs and the
degrees at their ends, and only a move that is accepted is checked against the hierarchy's rules.

All compiled code is in this one file, because numba's cache does not notice a change to a
function that lives in another.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

OUT, IN = 0, 1
GEOMETRIC, LINEAR, PUBLISHED, SWEEP = range(4)
FLIP, NEW_PARENT, NEW_CHILD, EXCHANGE, LIFT, TURN = range(6)
SWEPT_KINDS = 3
LONGEST_MOVE = 10
_MIX = (FLIP,) * 3 + (NEW_PARENT,) * 5 + (NEW_CHILD,) * 4 + (EXCHANGE,) * 2 + (LIFT, TURN)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class State(NamedTuple):
    """A graph under search. The first axis of a two-row array is the side, `OUT` or `IN`.

    On each side, a term owns the stretch from `start[term]` to `start[term + 1]` of `ranked`,
    which lists its candidate arcs best first, and of `drawn`, whose first `degree[term]` places
    hold its present arcs.
    """

    hierarchy: bool
    rooted: bool
    tolerance: float
    ends: np.ndarray  # [2, m]
    worth: np.ndarray  # [m]
    values: np.ndarray  # [m]
    required: np.ndarray  # [m]
    costs: np.ndarray  # [2, n + 1]
    errors: np.ndarray  # [2, n + 1]
    start: np.ndarray  # [2, n + 1]
    ranked: np.ndarray  # [2, m]
    drawn: np.ndarray  # [2, m]
    slot: np.ndarray  # [2, m]; an arc's place in `drawn`, or -1
    degree: np.ndarray  # [2, n]
    best: np.ndarray  # [m]; the best graph so far
    lead: np.ndarray  # [1]; the objective now, less the best one
    changed: np.ndarray  # [m + 1]; how many arcs were flipped since the best graph, then those arcs
    listed: np.ndarray  # [m]; whether an arc is in `changed`
    move: np.ndarray  # [LONGEST_MOVE]
    reached: np.ndarray  # [2, n]; the terms that the last walk on each side met
    seen: np.ndarray  # [2, n]


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    # Nothing here allocates, and counting references to the arrays would cost more than a step.
    options: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "nogil": True}
    if function.__name__.startswith("_"):
        options |= {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        return numba.njit(**options)(function)
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        # Neither the package's folder nor the user's cache folder can be written to.
        return numba.njit(**options)(function)


@_compiled
def search(
    state: State,
    schedule: int,
    steps: int,
    hot: float,
    cold: float,
    seed: np.uint64,
    curve: np.ndarray,
    losses: np.ndarray,
) -> None:
    """Try `steps` moves, cooling from `hot` to `cold`.

    `curve` [points, 6] gets evenly spaced rows of step, temperature and the objective's four
    terms, with the arcs counted and not scaled. `losses` gets what the first moves would lose.
    """
    arcs = len(state.worth)
    temperature = hot
    cooling = (cold / hot) ** (1 / steps) if schedule == GEOMETRIC else 1.0
    point = due = 0
    for step in range(steps):
        if schedule != GEOMETRIC:
            temperature = cold + (hot - cold) * (1 - step / steps)
        if step == due and point < len(curve):
            _record(state, curve[point], step, temperature)
            point += 1
            due = point * steps // len(curve)

        bits = _scramble(seed + np.uint64(step) * _GOLDEN)
        if schedule == PUBLISHED:
            arc, kind = int(_fraction(bits) * arcs), FLIP
        elif schedule == SWEEP:
            arc, kind = state.ranked[IN, step % arcs], step // arcs % SWEPT_KINDS
        else:
            # Runs of one kind of move let the processor predict its branches.
            arc, kind = _promising_arc(state, bits), _MIX[step >> 6 & 15]
        bits = _scramble(bits)
        count = _propose(state, arc, kind, bits) if arc >= 0 else 0
        change = _difference(state, count)
        if step < len(losses):
            losses[step] = -change

        if temperature == 0:
            accepted = change > state.tolerance
        else:
            # Below -37, the exponential is smaller than any positive draw.
            accepted = change >= 0 or (
                change > -37 * temperature
                and _fraction(_scramble(bits)) < math.exp(change / temperature)
            )
        if accepted and count > 0 and _apply(state, count):
            _keep_best(state, count, change)
        temperature *= cooling


@_compiled
def _scramble(bits: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@_compiled
def _fraction(bits: np.uint64) -> float:
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@_compiled
def _field(bits: np.uint64, which: int, limit: int) -> int:
    """One of the four 16-bit draws in `bits`, as a number below `limit`."""
    return int((np.int64(bits >> np.uint64(16 * which)) & 0xFFFF) * limit >> 16)


@_compiled
def _promising_arc(state: State, bits: np.uint64) -> int:
    term = int(_fraction(bits) * state.degree.shape[1])
    return _candidate(state, int(np.int64(bits) & 1), term, _field(bits, 1, 1 << 16))


@_compiled
def _candidate(state: State, side: int, term: int, draw: int) -> int:
    """One of a term's candidate arcs, with the best by far the likeliest; -1 if it has none."""
    first, last = state.start[side, term], state.start[side, term + 1]
    if first == last:
        return -1
    square = draw * draw >> 8
    return state.ranked[side, first + ((square * square >> 16) * (last - first) >> 32)]


@_compiled
def _present(state: State, side: int, term: int, draw: int) -> int:
    """One of a term's present arcs; -1 if it has none."""
    degree = state.degree[side, term]
    return state.drawn[side, state.start[side, term] + (draw * degree >> 16)] if degree else -1


@_compiled
def _find(state: State, parent: int, child: int) -> int:
    """The arc between two terms, or -1. The arcs are sorted by parent and then child."""
    low = state.start[OUT, parent]
    span = state.start[OUT, parent + 1] - low
    while span > 1:
        half = span >> 1
        low += half * (state.ends[IN, low + half] <= child)
        span -= half
    return low if span and state.ends[IN, low] == child else -1


@_compiled
def _include(state: State, count: int, arc: int) -> int:
    if arc < 0 or state.required[arc]:
        return count
    for k in range(count):
        if state.move[k] == arc:
            return count
    state.move[count] = arc
    return count + 1


@_compiled
def _propose(state: State, arc: int, kind: int, bits: np.uint64) -> int:
    """Fill `state.move` with a move around `arc`, and return its length."""
    count = _include(state, 0, arc)
    if kind == FLIP or (state.slot[OUT, arc] >= 0 and kind != TURN):
        return count
    parent, child = state.ends[OUT, arc], state.ends[IN, arc]
    draw, other_draw = _field(bits, 0, 1 << 16), _field(bits, 1, 1 << 16)
    if kind == NEW_CHILD:
        return _include(state, count, _present(state, OUT, parent, draw))
    above = _present(state, IN, child, draw)
    count = _include(state, count, above)
    if kind == EXCHANGE and above >= 0:
        # Two parents trade children, and every degree stays as it is.
        beside = _present(state, OUT, parent, other_draw)
        if beside >= 0:
            count = _include(state, count, beside)
            count = _include(
                state, count, _find(state, state.ends[OUT, above], state.ends[IN, beside])
            )
    elif kind == LIFT:
        # The parent leaves its own place too, which lets it rise above a present ancestor.
        count = _include(state, count, _present(state, IN, parent, other_draw))
        if above >= 0 and _field(bits, 2, 2):
            count = _include(state, count, _find(state, state.ends[OUT, above], parent))
        elif _field(bits, 3, 4):
            count = _include(
                state, count, _candidate(state, IN, parent, _field(bits, 2, 1 << 17) & 0xFFFF)
            )
    elif kind == TURN:
        # The path above the child is reversed for a few arcs, which re-roots that subtree.
        for _ in range(1 + _field(bits, 2, LONGEST_MOVE // 2 - 1)):
            if above < 0:
                break
            count = _include(state, count, _find(state, child, state.ends[OUT, above]))
            child = state.ends[OUT, above]
            above = _present(state, IN, child, other_draw)
            count = _include(state, count, above)
    return count


@_compiled
def _difference(state: State, count: int) -> float:
    """What the move would add to the objective."""
    change = 0.0
    # Arcs of one move share ends, so the degrees are moved along and then put back.
    for k in range(count):
        arc = state.move[k]
        sign = 1 if state.slot[OUT, arc] < 0 else -1
        change += sign * state.worth[arc]
        for side in range(2):
            degree = state.degree[side, state.ends[side, arc]]
            change += state.costs[side, degree] - state.costs[side, degree + sign]
            state.degree[side, state.ends[side, arc]] = degree + sign
    for k in range(count):
        arc = state.move[k]
        sign = 1 if state.slot[OUT, arc] < 0 else -1
        for side in range(2):
            state.degree[side, state.ends[side, arc]] -= sign
    return change


@_compiled
def _flip(state: State, arc: int) -> None:
    for side in range(2):
        term, slot = state.ends[side, arc], state.slot[side, arc]
        end = state.start[side, term] + state.degree[side, term]
        if slot < 0:
            state.drawn[side, end], state.slot[side, arc] = arc, end
            state.degree[side, term] += 1
        else:
            last = state.drawn[side, end - 1]
            state.drawn[side, slot], state.slot[side, last] = last, slot
            state.slot[side, arc] = -1
            state.degree[side, term] -= 1


@_compiled
def _apply(state: State, count: int) -> bool:
    """Make the move, unless it would break a rule of the hierarchy."""
    for k in range(count):
        _flip(state, state.move[k])
    legal = True
    for k in range(count if state.hierarchy else 0):
        arc = state.move[k]
        if state.slot[OUT, arc] >= 0:
            legal = _stands_alone(state, arc)
        else:
            legal = not state.rooted or state.degree[IN, state.ends[IN, arc]] > 0
        if not legal:
            for undone in range(count):
                _flip(state, state.move[undone])
            break
    return legal


@_compiled
def _walk(state: State, side: int, term: int, skipped: int) -> int:
    """Mark a term with its descendants (`OUT`) or ancestors (`IN`), and count them."""
    state.reached[side, 0], state.seen[side, term] = term, True
    done, count = 0, 1
    while done < count:
        term = state.reached[side, done]
        done += 1
        first = state.start[side, term]
        for slot in range(first, first + state.degree[side, term]):
            arc = state.drawn[side, slot]
            other = state.ends[1 - side, arc]
            if arc != skipped and not state.seen[side, other]:
                state.reached[side, count], state.seen[side, other] = other, True
                count += 1
    return count


@_compiled
def _unmark(state: State, side: int, count: int) -> None:
    for k in range(count):
        state.seen[side, state.reached[side, k]] = False


@_compiled
def _stands_alone(state: State, arc: int) -> bool:
    """Whether a present arc is on no cycle, is implied by no path, and helps to imply no arc."""
    parent, child = state.ends[OUT, arc], state.ends[IN, arc]
    above = _walk(state, IN, parent, arc)
    legal = not state.seen[IN, child]
    below = _walk(state, OUT, child, arc) if legal else 0
    for k in range(below):
        term = state.reached[OUT, k]
        first = state.start[IN, term]
        for slot in range(first, first + state.degree[IN, term]):
            rival = state.drawn[IN, slot]
            legal &= rival == arc or not state.seen[IN, state.ends[OUT, rival]]
    _unmark(state, OUT, below)
    _unmark(state, IN, above)
    if legal and state.degree[IN, child] > 1:
        above = _walk(state, IN, child, arc)
        legal = not state.seen[IN, parent]
        _unmark(state, IN, above)
    return legal


@_compiled
def _keep_best(state: State, count: int, change: float) -> None:
    """Bring `best` up to date if it is beaten, touching only the arcs flipped since."""
    for k in range(count):
        arc = state.move[k]
        if not state.listed[arc]:
            state.changed[0] += 1
            state.changed[state.changed[0]], state.listed[arc] = arc, True
    state.lead[0] += change
    if state.lead[0] > state.tolerance:
        for k in range(1, state.changed[0] + 1):
            arc = state.changed[k]
            state.best[arc], state.listed[arc] = state.slot[OUT, arc] >= 0, False
        state.changed[0], state.lead[0] = 0, 0.0


@_compiled
def _record(state: State, row: np.ndarray, step: int, temperature: float) -> None:
    row[0], row[1] = step, temperature
    for term in range(state.degree.shape[1]):
        first = state.start[OUT, term]
        for slot in range(first, first + state.degree[OUT, term]):
            row[2] += state.values[state.drawn[OUT, slot]]
        row[3] += state.degree[OUT, term]
        for side in range(2):
            row[4 + side] += state.errors[side, state.degree[side, term]]
