"""A real Neo4j server on loopback, for tests and benchmarks. It needs Java 25, and Maven once.

`python -m bench.neo4j_server` runs one until Ctrl-C and prints the variables that point the tests at it.
With `--lts`, it is the long-term support release and not the latest.
"""

import argparse
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, Self

import neo4j
from filelock import FileLock
from platformdirs import user_cache_path

from redstring.errors import RedstringError


class Release(NamedTuple):
    version: str
    main_class: str
    settings: dict[str, str]  # those that the other release does not know


LATEST = Release(
    "2026.10.2",
    "org.neo4j.server.Neo4jCommunity",
    {
        "db.query.default_language": "CYPHER_25",
        "dbms.fleet_manager.enabled": "false",
        "server.fleet_discovery.enabled": "false",  # or it announces itself to the local network
    },
)
LTS = Release("5.26.30", "org.neo4j.server.CommunityEntryPoint", {})
START_SECONDS = 180
SETTINGS = {
    "server.default_listen_address": "127.0.0.1",
    "server.bolt.enabled": "true",
    "server.http.enabled": "false",
    "server.https.enabled": "false",
    "dbms.usage_report.enabled": "false",
    "client.allow_telemetry": "false",
    "dbms.security.auth_enabled": "true",
    "server.memory.pagecache.size": "256m",
    "db.tx_log.preallocate": "false",
}
JAVA_OPTIONS = [
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")),
    "-Dio.netty.tryReflectionSetAccessible=true",
]


class Unavailable(RedstringError):
    """This machine cannot run the server."""


def fetch(artifact: str) -> Path:
    """The folder with a Maven artifact's jars and those that it needs, fetched on first use."""
    group, name, version = artifact.split(":")
    jars = user_cache_path("redstring", ensure_exists=True) / f"{name}-{version}"
    with FileLock(f"{jars}.lock"):
        if jars.exists():
            return jars
        if not (maven := shutil.which("mvn")):
            raise Unavailable(f"Maven (mvn) is needed to fetch {artifact}")
        print(f"Fetching {artifact} into {jars}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=jars.parent) as folder:
            ids = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>".format
            Path(folder, "pom.xml").write_text(
                f"<project><modelVersion>4.0.0</modelVersion>{ids('local', 'jars', 1)}"
                f"<dependencies><dependency>{ids(group, name, version)}</dependency></dependencies></project>"
            )
            goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=lib"]
            done = subprocess.run([maven, "-B", "-q", *goal], cwd=folder, capture_output=True, text=True)
            if done.returncode:
                raise Unavailable(f"Maven could not fetch {artifact}: {(done.stdout + done.stderr)[:300]!r}")
            Path(folder, "lib").rename(jars)
    return jars


class Neo4jServer:
    """An empty server on a free port with a random password. Leaving the block stops it and deletes its data.

    >>> with Neo4jServer() as server:
    ...     store = open_store(server.uri, user=server.user, password=server.password)
    """

    user = "neo4j"

    def __init__(
        self,
        *,
        release: Release = LATEST,
        heap: str = "1g",
        settings: dict[str, str] | None = None,
        plugins: tuple[Path, ...] = (),
        java_options: tuple[str, ...] = (),
    ) -> None:
        self._java_options = [*JAVA_OPTIONS, *java_options]
        self.password = secrets.token_hex(16)
        self._release = release
        self._heap = heap
        self._settings = release.settings | (settings or {})
        self._plugins = plugins

    def __enter__(self) -> Self:
        if not shutil.which("java"):
            raise Unavailable("Java 25 is needed to run Neo4j")
        self._jars = fetch(f"org.neo4j:neo4j:{self._release.version}")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.uri = f"bolt://{address}"
        with ExitStack() as stack:
            self.home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="neo4j-")))
            for folder in ("conf", "plugins"):
                (self.home / folder).mkdir()
            for plugin in self._plugins:
                shutil.copy(plugin, self.home / "plugins")
            addresses = {f"server.bolt.{kind}_address": address for kind in ("listen", "advertised")}
            lines = (f"{key}={value}\n" for key, value in (SETTINGS | addresses | self._settings).items())
            (self.home / "conf" / "neo4j.conf").write_text("".join(lines))
            self._launch()
            stack.callback(self.kill)
            # A new server takes its well-known first password for one thing only: changing it.
            self._wait("neo4j", "system", "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new")
            self._wait(self.password, None, "RETURN 1")
            self._stop = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.close()

    @property
    def variables(self) -> dict[str, str]:
        """The environment that points a client at this server."""
        login = {"URI": self.uri, "USERNAME": self.user, "PASSWORD": self.password, "DATABASE": "neo4j"}
        return {f"NEO4J_{key}": value for key, value in login.items()}

    def cpu_seconds(self) -> float:
        """The processor time that the server has used so far."""
        import psutil

        times = psutil.Process(self._process.pid).cpu_times()
        return times.user + times.system

    def kill(self) -> None:
        """Stop the server as a crash would."""
        self._process.kill()
        self._process.wait()

    def restart(self) -> None:
        """Start it again after `kill`, with the same data and address."""
        self._launch()
        self._wait(self.password, None, "RETURN 1")

    def _launch(self) -> None:
        classes = os.pathsep.join(str(folder / "*") for folder in (self._jars, self.home / "plugins"))
        command = [
            *("java", "-cp", classes, f"-Xms{self._heap}", f"-Xmx{self._heap}", *self._java_options),
            *(self._release.main_class, "--console-mode"),
            *(f"--home-dir={self.home}", f"--config-dir={self.home / 'conf'}"),
        ]
        if shutil.which("setpriv"):  # on Linux, the server then ends even if we are killed
            command = ["setpriv", "--pdeathsig", "KILL", *command]
        with (self.home / "console.log").open("w") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def _wait(self, password: str, database: str | None, cypher: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        not_yet = (neo4j.exceptions.DriverError, neo4j.exceptions.TransientError)
        with neo4j.GraphDatabase.driver(self.uri, auth=(self.user, password)) as driver:
            while self._process.poll() is None and time.monotonic() < deadline:
                with suppress(*not_yet), driver.session(database=database) as session:
                    session.run(cypher, new=self.password).consume()
                    return
                time.sleep(0.2)
        lines = (self.home / "console.log").read_text().splitlines()
        causes = [line for line in lines if line.startswith("Caused by")] or lines
        raise RedstringError(f"Neo4j did not start: {' '.join(causes[-2:])}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Run a Neo4j server until Ctrl-C.")
    parser.add_argument("--lts", action="store_true", help=f"run {LTS.version} in place of {LATEST.version}")
    release = LTS if parser.parse_args().lts else LATEST
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), Neo4jServer(release=release) as server:
            for name, value in (
                ("URI", server.uri),
                ("USERNAME", server.user),
                ("PASSWORD", server.password),
            ):
                print(f"export REDSTRING_TEST_NEO4J_{name}={value}", flush=True)
            print("Neo4j is running. Ctrl-C stops it and deletes its data.", file=sys.stderr)
            while True:
                time.sleep(3600)
    except RedstringError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
