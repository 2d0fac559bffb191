"""The benchmark of claims across documents scores a recorded reply against its label."""

import pandas as pd

import redstring as rs
from bench import comparisons

CLAIMS = ["Timolol beats latanoprost.", "Latanoprost beats timolol.", "Latanoprost outperforms timolol."]


async def test_a_reply_is_right_only_if_its_label_agrees(tmp_path, monkeypatch):
    rows = [
        (comparisons.key_of(CLAIMS[0], CLAIMS[1]), "conflict", "conflict"),
        (comparisons.key_of(CLAIMS[2], CLAIMS[0]), "conflict", "none"),
    ]
    pd.DataFrame(rows, columns=["pair", "reply", "label"]).to_csv(tmp_path / "recorded.csv", index=False)
    monkeypatch.setattr(comparisons, "RECORDED", tmp_path / "recorded.csv")
    found = await comparisons.measure([rs.Document(claim) for claim in CLAIMS])
    assert (found["conflict: found"], found["conflict: right"], found["unrecorded"]) == (2, 1, 1)
