"""Both real stores. On Neo4j each test has a tenant of its own, and deletes nothing else."""

import os
import shutil
import subprocess
import uuid

import pytest

from bench.neo4j_server import Neo4jServer, Unavailable
from redstring.store import open_store

from .graphs import Corpus

QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")  # it ends before better code would pay off


@pytest.fixture(autouse=True)
def no_neo4j_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="package")
def certificate(tmp_path_factory):
    """A self-signed certificate for loopback, or None without openssl."""
    if not shutil.which("openssl"):
        return None
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout private.key -out public.crt -subj /CN=test"
    subprocess.run(
        [*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    return folder / "public.crt"


@pytest.fixture(scope="package")
def own_server(certificate):
    """A server that the tests started, and so may kill."""
    if os.environ.get("REDSTRING_TEST_NEO4J_URI"):
        pytest.skip("this test needs a server of its own: unset REDSTRING_TEST_NEO4J_URI")
    tls = certificate and {
        "server.bolt.tls_level": "OPTIONAL",
        "dbms.ssl.policy.bolt.enabled": "true",
        "dbms.ssl.policy.bolt.base_directory": certificate.parent.as_posix(),
    }
    try:
        with Neo4jServer(settings=tls, java_options=QUICK_START) as server:
            yield server
    except Unavailable as reason:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no Neo4j: {reason}")


@pytest.fixture(scope="package")
def neo4j_login(request):
    if uri := os.environ.get("REDSTRING_TEST_NEO4J_URI"):
        user = os.environ.get("REDSTRING_TEST_NEO4J_USERNAME", "neo4j")
        return {"target": uri, "user": user, "password": os.environ.get("REDSTRING_TEST_NEO4J_PASSWORD", "")}
    server = request.getfixturevalue("own_server")
    return {"target": server.uri, "user": server.user, "password": server.password}


@pytest.fixture
def corpus():
    return Corpus(f"test-{uuid.uuid4()}")


@pytest.fixture(params=["embedded", "neo4j"])
def login(request, tmp_path):
    """The arguments that open a store."""
    if request.param == "embedded":
        return {"target": str(tmp_path / "graph.db")}
    return request.getfixturevalue("neo4j_login")


@pytest.fixture
async def store(login, corpus):
    async with open_store(**login, batch_size=3) as store:
        yield store
        if "user" in login:
            await corpus.delete_from(store)


@pytest.fixture
async def neo4j(neo4j_login, corpus):
    async with open_store(**neo4j_login) as store:
        yield store
        await corpus.delete_from(store)
