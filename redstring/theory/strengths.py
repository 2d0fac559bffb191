"""Gradual semantics: how strong each argument is, given what supports and attacks it."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ..errors import InputError, require_count

SEMANTICS = ("quadratic", "df-quad")
TOLERANCE = 1e-10
Links = Iterable[tuple[Hashable, Hashable]]
Pairs = list[tuple[int, int]]  # links, with the arguments numbered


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
    """Each argument's strength from 0 to 1.

    Arguments that no cycle reaches are exact. The rest are iterated, with damping, to a fixed point.

    Args:
        base: Each argument's strength by itself, from 0 to 1.
        attacks: Pairs `(attacker, target)`. A repeated pair counts once.
        supports: Pairs `(supporter, target)`.
        semantics: "quadratic" for quadratic energy, or "df-quad".
        max_iterations: After so many, the arguments that still move are given as `unsettled`.

    >>> rs.argument_strengths({"a": 0.5, "b": 1.0}, attacks=[("b", "a")], supports=[]).strengths
    {'a': 0.25, 'b': 1.0}
    """
    if semantics not in SEMANTICS:
        raise InputError(f"semantics must be {' or '.join(SEMANTICS)}, not {semantics!r}")
    require_count("max_iterations", max_iterations)
    if not isinstance(base, Mapping):
        raise InputError(f"base must be a dict from argument to a number, not {type(base).__name__}")
    for name, value in base.items():
        if not isinstance(value, float | Real) or not 0 <= value <= 1:
            raise InputError(f"the base of {name!r} must be a number from 0 to 1, not {value!r}")
    names = list(base)
    numbers = {name: number for number, name in enumerate(names)}
    links = [_numbered(attacks, numbers, "attack"), _numbered(supports, numbers, "support")]
    values = [float(value) for value in base.values()]
    quadratic = semantics == "quadratic"
    cyclic = _settle_in_order(values, links, quadratic)
    iterations, moving = _iterate(values, cyclic, links, quadratic, max_iterations) if cyclic else (0, [])
    unsettled = tuple(names[n] for n in moving)
    return Strengths(dict(zip(names, values, strict=True)), not unsettled, iterations, unsettled)


def _numbered(links: Links, numbers: Mapping[Hashable, int], kind: str) -> Pairs:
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
    up = (abs(pull) + pull) / 2
    down = (abs(pull) - pull) / 2
    return base + (1 - base) * up - base * down


def _settle_in_order(values: list[float], links: list[Pairs], quadratic: bool) -> list[int]:
    """Give its strength to each argument whose sources all have theirs. The others are returned."""
    attack = [0.0 if quadratic else 1.0] * len(values)
    support = attack.copy()
    waiting = [0] * len(values)  # how many sources have no strength yet
    targets = defaultdict(list)
    for totals, pairs in zip([attack, support], links, strict=True):
        for source, target in pairs:
            waiting[target] += 1
            targets[source].append((target, totals))
    ready = [n for n, count in enumerate(waiting) if not count]
    for n in ready:  # the list grows as it is read
        values[n] = _strength(values[n], attack[n], support[n], quadratic)
        for target, totals in targets[n]:
            if quadratic:
                totals[target] += values[n]
            else:
                totals[target] *= 1 - values[n]
            waiting[target] -= 1
            if not waiting[target]:
                ready.append(target)
    return [n for n, count in enumerate(waiting) if count]


def _iterate(
    values: list[float], cyclic: list[int], links: list[Pairs], quadratic: bool, limit: int
) -> tuple[int, list[int]]:
    """Move part of the way to the next values. An argument that overshoots halves its own step.

    Returns how many iterations that took, and the arguments that still move.
    """
    import numpy as np

    ends = [np.array(pairs, dtype=int).reshape(-1, 2).T for pairs in links]
    current = np.array(values)
    free = np.array(cyclic)
    base = current[free]
    step = np.full(len(free), 0.5)
    change = np.zeros(len(free))
    for iteration in range(1, limit + 1):  # noqa: B007
        # DF-QuAD's products are taken as sums of logarithms.
        terms = current if quadratic else np.log((1 - current).clip(math.ulp(0)))
        sums = [np.bincount(targets, terms[sources], len(values))[free] for sources, targets in ends]
        attack, support = sums if quadratic else np.exp(sums)
        before = change
        change = _strength(base, attack, support, quadratic) - current[free]
        if abs(change).max() <= TOLERANCE:
            break
        step = np.where(change * before < 0, step / 2, step * 1.05).clip(0.01, 0.5)
        current[free] += step * change
    values[:] = current.tolist()
    return iteration, free[abs(change) > TOLERANCE].tolist()
