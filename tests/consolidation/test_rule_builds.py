"""Joins that must hold when the types are only the spotter's guesses."""

import asyncio

import pytest

from redstring import Document, RuleModel, build_graph


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They beat the New York Otters. Later the Otters won.", {"New York Otters"}),
        ("They built HMS Zephyr. A storm sank Zephyr.", {"HMS Zephyr"}),
        ("She left the Holt Institute of Art. Then the Holt Institute shut.", {"Holt Institute of Art"}),
        ("They met Anna Sokolova (Анна Соколова) there.", {"Anna Sokolova"}),
        (
            "Tobias Marsh said no. Agnes Marsh said yes. They asked Mr. Marsh, then asked Mrs. Marsh.",
            {"Tobias Marsh", "Agnes Marsh"},
        ),
    ],
)
def test_other_forms_join_the_full_name(text, expected):
    graph = asyncio.run(build_graph(Document(text), model=RuleModel(), progress=False))
    assert set(graph.entities["name"]) == expected
