"""The interventions that erase or steer a concept, by its conceptor or by a control."""

from collections.abc import Iterable
from dataclasses import replace
from math import isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np

from nsc.conceptor import Conceptor
from nsc.conceptor.layered import LayeredConceptor
from nsc.errors import NSCError, require_choice, require_integer
from nsc.models.states import Intervention, ModelInfo, Positions, resolve_layer

CONTROLS = (None, "mean", "random", "leace")


def interventions_for(
    concept: Conceptor | LayeredConceptor,
    info: ModelInfo,
    *,
    steering: bool,
    strength: float,
    layers: Any,
    control: str | None,
    seed: int,
) -> dict[int, Intervention]:
    """Within the concept's directions, states move to the origin or, in steering, to its centre."""
    require_choice("control", control, CONTROLS)
    require_integer("seed", seed, least=0)
    if not isinstance(strength, Real) or not isfinite(strength):
        raise NSCError(f"strength={strength} is not valid; give a finite number.")
    by_layer, found = _placed(concept, info), {}
    for layer in by_layer if layers is None else layer_numbers(layers, info):
        if layer not in by_layer:
            raise NSCError(
                f"layers= names {layer}, and the concept was made at {list(by_layer)}; "
                "make it with the layers that you want to change."
            )
        one = by_layer[layer]
        if one.centre is None and (steering or control == "mean"):
            raise NSCError(
                "This conceptor has no mean to steer to or to erase, as it is centred or negated; "
                "use encoder.concept."
            )
        if control == "random":
            one = _randomly_rotated(one, np.random.default_rng([seed, layer]))
        if control == "leace":
            change = _by_leace(by_layer.samples.get(layer), steering)
        else:
            change = (_by_mean if control == "mean" else _by_conceptor)(one, steering)
        found[layer] = change._replace(write=strength * change.write, shift=strength * change.shift)
    return found


def layer_numbers(layers: Any, info: ModelInfo) -> list[int]:
    given = list(layers) if isinstance(layers, Iterable) else [layers]
    if not given:
        raise NSCError(f"layers= is empty; name some of 0 to {info.depth}.")
    return sorted({resolve_layer(info, layer) for layer in given})


def checked_positions(positions: Any) -> Positions:
    """Counting from the end would mean another token at each step of a generation."""
    if isinstance(positions, slice):
        ends = (positions.start, positions.stop, positions.step)
        numbers = [end for end in ends if end is not None]
    else:
        positions = numbers = list(positions) if isinstance(positions, Iterable) else [positions]
    if not all(isinstance(number, Integral) and int(number) >= 0 for number in numbers):
        raise NSCError(
            f"positions={positions} is not valid; count from 0, as in [2, 3] or slice(1, None)."
        )
    return positions


def _placed(concept: Any, info: ModelInfo) -> LayeredConceptor:
    if isinstance(concept, Conceptor):
        concept = LayeredConceptor({concept.layer or 0: concept})
    if not isinstance(concept, LayeredConceptor) or not all(c.space for c in concept.values()):
        raise NSCError(
            "Only a conceptor with one place in the model can act on it; use encoder.concept, "
            "and combine only concepts that were set against the same background."
        )
    if max(concept) > info.depth or any(one.width != info.width for one in concept.values()):
        raise NSCError(f"{concept} does not fit {info.name}; make it with this encoder.")
    return concept


def _by_conceptor(one: Conceptor, steering: bool) -> Intervention:
    assert one.space
    origin, scale = one.space.origin, one.space.scale
    target = origin + scale * one.centre if steering else origin
    read = one.basis / np.where(scale > 0, scale, np.inf)[:, None]
    return Intervention(target, read, (one.basis * one.values).T * scale, np.zeros(one.width))


def _by_mean(one: Conceptor, steering: bool) -> Intervention:
    assert one.space
    mean = one.space.scale * one.centre
    unit = mean[:, None] / (np.linalg.norm(mean) or 1.0) * (not steering)
    return Intervention(one.space.origin, unit, unit.T, mean * steering)


def _by_leace(samples: tuple[np.ndarray, np.ndarray] | None, steering: bool) -> Intervention:
    from nsc.models.interventions import leace

    if samples is None:
        raise NSCError(
            "control=leace is fitted on the members' states, which a combined or saved concept "
            "does not keep; use one straight from encoder.concept."
        )
    change = leace(*samples)
    return change._replace(target=samples[0].mean(axis=0)) if steering else change


def _randomly_rotated(one: Conceptor, rng: np.random.Generator) -> Conceptor:
    """The same eigenvalues, and so the same quota, in random directions."""
    basis = np.linalg.qr(rng.standard_normal(one.basis.shape)).Q
    centre = None if one.centre is None else basis @ (one.centre @ one.basis)
    return replace(one, basis=basis, centre=centre)
