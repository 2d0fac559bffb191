import numpy as np
import pytest
from aiohttp import web

import redstring as rs

from .scripted import refusal


async def test_batches_have_their_own_size_and_order_is_kept(server):
    texts = ["x" * n for n in (5, 1, 7, 3, 1, 2)]
    vectors = await rs.EmbeddingModel(server.url, batch_size=2).aget_text_embedding_batch(texts)
    assert [a / b for a, b in vectors] == pytest.approx([5, 1, 7, 3, 1, 2])
    assert sorted(map(len, server.batches)) == [1, 2, 2]


async def test_a_server_that_takes_ten_inputs_gets_smaller_batches(server):
    server.embed = lambda texts: len(texts) > 10 and refusal(400, "batch size is invalid")
    vectors = await rs.EmbeddingModel(server.url).aget_text_embedding_batch(
        ["x" * n for n in range(70, 0, -1)]
    )
    assert [a / b for a, b in vectors] == pytest.approx(range(70, 0, -1))


@pytest.mark.parametrize(
    "answer", [(501, "embeddings are not enabled"), (500, "input is too large to process")]
)
async def test_a_server_that_cannot_embed_fails_once_and_before_any_extraction(server, build, answer):
    server.embed = lambda texts: refusal(*answer)
    with pytest.raises(rs.ModelError, match=answer[1]):
        await build(2, embedder=rs.EmbeddingModel(server.url))
    assert (len(server.batches), server.calls) == (1, [])


async def test_a_builds_vectors_are_cached(server, build):
    settings = {"embedder": rs.EmbeddingModel(server.url), "cache": True}
    first, second = await build(3, **settings), await build(3, **settings)
    assert "embed" in set(first.calls["kind"]) - set(second.calls["kind"])
    assert [c.embedding for c in first.parts[0].chunks] == [c.embedding for c in second.parts[0].chunks]


async def test_minilm_finds_chunks_and_entities_by_meaning(tmp_path):
    text = "The boats of Tarnwick landed trout and char.\n\nMarit Ellery played the violin in Vienna."
    async with rs.open_store(tmp_path / "graph.db") as store:
        settings = {"model": rs.RuleModel(), "chunk_size": 50, "overlap": 0}
        await rs.build_graph(rs.Document(text), store=store, embedder=rs.EmbeddingModel(), **settings)
        assert (await store.search("catching fish"))["text"][0].startswith("The boats")
        assert (await store.search("capital of Austria"))[["kind", "text"]].values[0].tolist() == [
            "entity",
            "Vienna",
        ]


async def test_the_end_of_a_long_text_counts():
    filler = "The committee met again and adjourned. " * 120
    texts = [filler + "Volcanoes erupt with lava. " * 30, filler, "a volcanic eruption"]
    ending, without, query = np.array(await rs.EmbeddingModel().aget_text_embedding_batch(texts))
    assert ending @ query > without @ query + 0.05


async def test_headers_are_sent_and_vectors_from_another_model_are_refused(server):
    listing = server.routes["/v1/models"]
    server.routes["/v1/models"] = lambda request: listing if "x-key" in request.headers else refusal(401)
    server.embed = lambda texts: web.json_response({"model": "other", "data": [{"embedding": [1, 0]}]})
    with pytest.raises(rs.ModelError, match="asked for 'scripted', but 'other' answered"):
        await rs.EmbeddingModel(server.url, headers={"x-key": "secret"}).aget_text_embedding("a cat")
