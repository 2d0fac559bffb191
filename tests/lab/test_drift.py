import pytest
from hypothesis import given, settings, strategies as st

from redstring.errors import InputError
from redstring.lab.drift import list_variant_pairs, variant_pairs


@pytest.mark.parametrize(
    ("names", "count"),
    [
        ([], 0),
        (["Holt", "HOLT", "Anna Holt"], 1),
        (["Holt's", "Holt’s", "Holt", "Anna Holt"], 3),
        (["Anna Holt", "Holt Anna", "Anna-Holt"], 0),
        (["OShea", "Tom O'Shea"], 1),
        (["Jean", "Jean-Luc", "Jean-Luc Roy"], 3),
        (["", "'s", "-", "Holt"], 0),
    ],
)
def test_variant_pairs_follow_the_definition(names, count):
    assert variant_pairs(iter(names)) == count == len(list_variant_pairs(names))


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.randoms(use_true_random=True))
def test_the_index_agrees_with_comparing_all_pairs(random):
    tokens = [*"abc" * 10, *"defghijklm"]  # some are common enough to be kept as bits
    names = {" ".join(random.choices(tokens, k=random.randint(1, 5))) for _ in range(250)}
    expected = sorted((a, b) for a in names for b in names if set(a.split()) < set(b.split()))
    assert list_variant_pairs(names) == expected
    assert variant_pairs(names) == len(expected)


@pytest.mark.parametrize("names", ["Holt", None, [None], [("Holt", "person")]])
def test_anything_but_names_is_refused(names):
    with pytest.raises(InputError):
        variant_pairs(names)
