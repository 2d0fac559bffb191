"""Gradual semantics against worked examples and against their definitions."""

import math

import pytest
from hypothesis import given, settings, strategies as st

import redstring as rs


def test_df_quad_reproduces_the_example_from_potykas_uncertainpy():
    base = {"A1": 0.5, "A2": 0.5, "P1": 0.7, "P2": 0.5, "P3": 0.9, "C1": 0.2, "C2": 0.2, "C3": 0.6, "C4": 0.5}
    attacks = [("C1", "A2"), ("C2", "P2"), ("C3", "P2"), ("C4", "P2")]
    found = rs.argument_strengths(base, attacks, [("P1", "A1"), ("P2", "A1"), ("P3", "A2")], "df-quad")
    assert found.converged and found.strengths == pytest.approx(base | {"P2": 0.08, "A1": 0.862, "A2": 0.85})


def by_definition(base, attackers, supporters, semantics):
    if semantics == "quadratic":
        energy = sum(supporters) - sum(attackers)
        h = energy**2 / (1 + energy**2)
        return base + (1 - base) * h if energy > 0 else base - base * h
    d = math.prod(1 - a for a in attackers) - math.prod(1 - s for s in supporters)
    return base + (1 - base) * d if d > 0 else base + base * d


LINKS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=14)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.floats(0, 1), min_size=7, max_size=7), LINKS, LINKS, st.sampled_from(["quadratic", "df-quad"])
)
def test_a_converged_result_is_a_fixed_point_of_the_definition(bases, attacks, supports, semantics):
    found = rs.argument_strengths(dict(enumerate(bases)), attacks, supports, semantics)
    assert found.converged == (not found.unsettled)
    for n, strength in found.strengths.items():
        sources = ([found.strengths[a] for a, b in set(links) if b == n] for links in (attacks, supports))
        assert n in found.unsettled or strength == pytest.approx(
            by_definition(bases[n], *sources, semantics), abs=1e-8
        )


@pytest.mark.parametrize("semantics", ["quadratic", "df-quad"])
def test_damping_settles_a_graph_that_would_oscillate_and_running_out_is_reported(semantics):
    base, attacks = dict.fromkeys(range(12), 1.0), [(a, b) for a in range(12) for b in range(12) if a != b]
    assert rs.argument_strengths(base, attacks, [], semantics).converged
    cut_short = rs.argument_strengths(base | {"apart": 0.3}, attacks, [], semantics, max_iterations=2)
    assert not cut_short.converged and set(cut_short.unsettled) == set(base)


def test_a_long_chain_is_exact():
    found = rs.argument_strengths(
        dict.fromkeys(range(5000), 1), [(n, n + 1) for n in range(4999)], [], "df-quad"
    )
    assert found.converged and list(found.strengths.values()) == [1, 0] * 2500


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (({"a": 1.5}, [], []), "from 0 to 1"),
        (({"a": math.nan}, [], []), "from 0 to 1"),
        (({"a": 1}, [("a", "b")], []), "'b' is an end"),
        (({"a": 1}, [], [("a",)]), "must be a pair"),
        (({}, [], [], "euler"), "quadratic or df-quad"),
    ],
)
def test_bad_input_is_named(given, said):
    with pytest.raises(rs.InputError, match=said):
        rs.argument_strengths(*given)
