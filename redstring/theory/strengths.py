"""Gradual semantics: how strong each argument is, given what supports and attacks it."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ..errors import InputError, require_count

SEMANTICS = ("quadratic", "df-quad")
TOLERANCE = 1e-10
Links = Iterable[tuple[Hashable, Hashable]]


@dataclass(frozen=True)
class Strengths:
    """`unsettled` are the arguments whose values were still moving when the iterations ran out."""

    strengths: dict[Any, float]
    converged: bool
    iterations: int = 0
    unsettled: tuple[Any, ...] = ()


def argument_strengths(
    base: Mapping[Any, float],
    attacks: Links,
    supports: Links,
    semantics: str = "quadratic",
    *,
    max_iterations: int = 1000,
) -> Strengths:
    """Each argument's strength from 0 to 1. Links are `(source, target)`, and a repeated one counts once.

    Arguments that no cycle reaches are exact. The rest are iterated, with damping, to a fixed point.

    >>> argument_strengths({"a": 0.5, "b": 1.0}, attacks=[("b", "a")], supports=[]).strengths
    {'a': 0.25, 'b': 1.0}
    """
    if semantics not in SEMANTICS:
        raise InputError(f"semantics must be {' or '.join(SEMANTICS)}, not {semantics!r}")
    require_count("max_iterations", max_iterations)
    if not isinstance(base, Mapping):
        raise InputError(f"base must be a dict from argument to a number, not {type(base).__name__}")
    for name, value in base.items():
        if not isinstance(value, float | int | Real) or not 0 <= value <= 1:
            raise InputError(f"the base of {name!r} must be a number from 0 to 1, not {value!r}")
    names, values = list(base), [float(value) for value in base.values()]
    numbers, quadratic = {name: number for number, name in enumerate(names)}, semantics == "quadratic"
    links = _numbered(attacks, numbers, "attack"), _numbered(supports, numbers, "support")
    cyclic = _settle_in_order(values, links, quadratic)
    iterations, moving = _iterate(values, cyclic, links, quadratic, max_iterations) if cyclic else (0, [])
    return Strengths(
        dict(zip(names, values, strict=True)), not moving, iterations, tuple(names[n] for n in moving)
    )


def _numbered(links: Links, numbers: Mapping[Hashable, int], kind: str) -> list[tuple[int, int]]:
    try:
        return list(dict.fromkeys((numbers[source], numbers[target]) for source, target in links))
    except KeyError as error:
        raise InputError(f"{error} is an end of a link, but has no base") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"each {kind} must be a pair (source, target)") from error


def _strength(base: Any, attack: Any, support: Any, quadratic: bool) -> Any:
    """For numbers or arrays. `attack` and `support` are Σ strength, or for DF-QuAD Π (1 − strength)."""
    energy = support - attack
    pull = energy * abs(energy) / (1 + energy * energy) if quadratic else -energy
    return base + (1 - base) * (pull + abs(pull)) / 2 + base * (pull - abs(pull)) / 2


def _settle_in_order(values: list[float], links: tuple[list, list], quadratic: bool) -> list[int]:
    """Give its strength to each argument whose sources all have theirs. The others are returned."""
    waiting = [0] * len(values)
    targets: list[list[tuple[int, list[float]]]] = [[] for _ in values]
    totals = [[0.0 if quadratic else 1.0] * len(values) for _ in links]
    for total, pairs in zip(totals, links, strict=True):
        for source, target in pairs:
            waiting[target] += 1
            targets[source].append((target, total))
    ready = [n for n, count in enumerate(waiting) if not count]
    for n in ready:
        value = values[n] = _strength(values[n], totals[0][n], totals[1][n], quadratic)
        for target, total in targets[n]:
            total[target] = total[target] + value if quadratic else total[target] * (1 - value)
            waiting[target] -= 1
            if not waiting[target]:
                ready.append(target)
    return [n for n, count in enumerate(waiting) if count]


def _iterate(
    values: list[float], cyclic: list[int], links: tuple[list, list], quadratic: bool, limit: int
) -> tuple[int, list[int]]:
    """Move part of the way to the next values. An argument that overshoots halves its own step."""
    import numpy as np
    from scipy.sparse import coo_array

    pairs = (np.array(kind, dtype=int).reshape(-1, 2) for kind in links)
    into = [
        coo_array((np.ones(len(p)), (p[:, 1], p[:, 0])), (len(values),) * 2).tocsr()[cyclic] for p in pairs
    ]
    current, free = np.array(values), np.array(cyclic)
    base, step, before = current[free], np.full(len(free), 0.5), np.zeros(len(free))
    for iteration in range(1, limit + 1):  # noqa: B007
        terms = current if quadratic else np.log((1 - current).clip(math.ulp(0)))
        attack, support = (sources @ terms if quadratic else np.exp(sources @ terms) for sources in into)
        change = _strength(base, attack, support, quadratic) - current[free]
        if np.abs(change).max() <= TOLERANCE:
            break
        step = np.where(change * before < 0, step / 2, step * 1.05).clip(0.01, 0.5)
        current[free] += step * change
        before = change
    values[:] = current.tolist()
    return iteration, free[np.abs(change) > TOLERANCE].tolist()
