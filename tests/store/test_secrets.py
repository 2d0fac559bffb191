"""No key or password reaches a log, a repr, the cache, a study, a store or an export."""

import asyncio
import gzip
import logging
from pathlib import Path

import pytest
from click.testing import CliRunner

import redstring as rs
from redstring.cli import main

from ..scripted import honest, refusal, story

KEY, PASSWORD, TOKEN = "key-7f3a9c1e", "password-5b2d8e4f", "token-9e1c6a7d"


@pytest.mark.parametrize("in_address", [False, True])
async def test_secrets_go_nowhere(server, neo4j, neo4j_login, corpus, tmp_path, caplog, capsys, in_address):
    caplog.set_level(logging.WARNING, "aiohttp")  # the scripted server's own log
    caplog.set_level(logging.DEBUG)
    url = server.url.replace("//", f"//me:{PASSWORD}@") + f"?key={TOKEN}" if in_address else server.url
    model, embedder = rs.Endpoint(url, api_key=KEY), rs.EmbeddingModel(url, api_key=KEY)
    # A server may repeat what it was sent in its complaint.
    said = f"no use for {KEY} {f'{PASSWORD} {TOKEN}' * in_address}"
    server.answer = lambda call: refusal(400, said) if call.number == 2 else honest(call)
    text, settings = (
        rs.Document(story(3), tenant=corpus.tenant),
        {"model": model, "embedder": embedder, "overlap": 0},
    )
    graph = await rs.build_graph(
        text, store=tmp_path / "graph.db", chunk_size=60, allow_partial=True, **settings
    )
    await neo4j.write_graph(graph)
    graph.export(tmp_path / "graph.json")
    study = await rs.sweep(text, chunk_size=[60, 200], repeats=2, study=tmp_path / "study", **settings)
    (tmp_path / "a.txt").write_text(story(3))
    line = [
        "build",
        str(tmp_path / "a.txt"),
        "--model",
        url,
        "--chunk-size",
        "60",
        "--store",
        str(tmp_path / "b.db"),
    ]
    line += ["--overlap", "0"]
    failed = await asyncio.to_thread(CliRunner().invoke, main, line, env={"REDSTRING_API_KEY": KEY})

    shown = [model, vars(model), embedder, vars(embedder), neo4j, vars(neo4j), graph.settings, graph.call_log]
    shown += [vars(study), rs.Tuner(study).get_manager_state(), rs.plot.chunk(graph, 2).html, failed.output]
    shown += [caplog.text, capsys.readouterr()]
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    written = b"".join(
        gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files
    )
    lessons = "".join(f.read_text("utf-8") for f in Path(__file__).parents[2].glob("notebooks/*.ipynb"))
    assert "no use for ***" in failed.output and b"no use for ***" in written and "Bearer" not in lessons
    for secret in (KEY, PASSWORD, TOKEN, neo4j_login["password"]):
        assert secret not in repr(shown) and secret.encode() not in written


@pytest.mark.parametrize(
    "target",
    [
        "neo4j:s3cret@127.0.0.1:7687",
        "neo4j:s3cret@localhost",
        "u:s3cret@localhost",
        "neo4j:s3cret/:/@#@[::1]:7687/neo4j",
        "neo4j/s3cret@127.0.0.1:7687",
        "//neo4j:s3cret@localhost",
        "bolt//neo4j:s3cret@localhost",
        " bolt://neo4j:s3cret@localhost",
        "bolt://s3cret@localhost",
        "bolt://neo4j:s3cret",
        "blot://neo4j:s3cret@localhost",
        "bolt://127.0.0.1:7687?key=s3cret",
        "neo4j://127.0.0.1:7687?password=s3cret",
        "jdbc:neo4j://localhost?user=neo4j,password=s3cret",
        "127.0.0.1:7687/neo4j?key=s3cret",
    ],
)
def test_a_login_in_the_stores_name_is_refused_unsaid_and_makes_no_file(target, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text(story(1))
    for line in (["build", "a.txt", "--model", "rules"], ["query", "RETURN 1"]):
        result = CliRunner().invoke(main, [*line, "--store", target])
        assert result.exit_code == 1 and "address" in result.stderr and "s3cret" not in result.output
    with pytest.raises(rs.InputError) as caught:
        rs.open_store(Path(target))
    assert "s3cret" not in str(caught.value) and [file.name for file in tmp_path.iterdir()] == ["a.txt"]


@pytest.mark.parametrize(
    "path", ["me@work/graph.db", "graph@2024.db", "10:30.db", "C:\\me@work\\g.db", "./a:b@c"]
)
def test_a_path_may_have_an_at_sign_or_a_colon(path):
    assert rs.open_store(path).name == str(Path(path).resolve())
