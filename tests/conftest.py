"""Real Neo4j servers on loopback, generated sources, and the real data where it lies beside the checkout."""

import json
import os
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import docker
import pytest
import yaml
from hypothesis import settings

from kg_loader.synthetic import generate_sources
from phoskg import PhosKG
from phoskg.history import HISTORY

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# A developer's own settings must never point a test at their data.
for name in list(os.environ):
    if name.startswith(("NEO4J_", "PHOSKG_")) and name not in ("PHOSKG_CACHE", "PHOSKG_MAVEN_URL"):
        del os.environ[name]

# Small graphs never repay the JVM's optimising compiler, which would double the servers' processor time.
os.environ["JAVA_TOOL_OPTIONS"] = (
    "-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)

ROOT = Path(__file__).parents[1]
QUICK = {"graphphos": {"epochs": 4}, "ranker": {"epochs": 6}}


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """The folder of generated sources, and the truth planted in them."""
    folder = tmp_path_factory.mktemp("sources")
    return folder, generate_sources(folder, proteins=150)


@pytest.fixture
def sources(generated, tmp_path):
    """A copy that the test may edit."""
    return shutil.copytree(generated[0], tmp_path / "sources")


@pytest.fixture(scope="session")
def new_home(tmp_path_factory):
    """Makes a home with a database of its own: in a container where a Docker engine answers, else embedded."""
    with ExitStack() as cleanup:

        def make(name, embedded=False):
            server = {} if embedded or not _engine_answers() else cleanup.enter_context(_container())
            kg = PhosKG(home=tmp_path_factory.mktemp(name), **server, **QUICK)
            cleanup.callback(kg.server.stop)
            return kg

        yield make


@cache
def _engine_answers():
    try:
        return docker.from_env().ping()
    except (docker.errors.DockerException, OSError):
        return False


@contextmanager
def _container():
    """The server of docker-compose.yml."""
    from testcontainers.community.neo4j import Neo4jContainer

    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["neo4j"]
    container = Neo4jContainer(service["image"], password=secrets.token_hex(12)).with_envs(**service["environment"])
    container.with_env("NEO4J_server_http_enabled", "true")  # testcontainers waits for its line in the log.
    container.ports = {"7687/tcp": ("127.0.0.1", None)}
    with container:
        yield {"neo4j_uri": container.get_connection_url(), "neo4j_password": container.password}


def _emptied(kg):
    with kg.database() as db:
        db.write_unbounded("MATCH ()-[r]->()", "r", "DELETE r")
        db.write_unbounded("MATCH (n)", "n", "DELETE n")
    shutil.rmtree(kg.settings.home / "runs", ignore_errors=True)
    for name in HISTORY, "schedule.json":
        (kg.settings.home / name).unlink(missing_ok=True)
    return kg


@pytest.fixture(scope="session")
def _scratch(new_home):
    return cache(lambda embedded: new_home("a scratch home", embedded))


@pytest.fixture
def empty(_scratch):
    """A home with an empty graph."""
    return _emptied(_scratch(not _engine_answers()))


@pytest.fixture
def embedded(_scratch):
    """As `empty`, for tests of the embedded server itself."""
    return _emptied(_scratch(True))


@pytest.fixture(scope="session")
def trained(new_home, generated):
    """A home with the generated sources loaded and a run live, which tests only read; and that run."""
    kg = new_home("trained")
    kg.load(generated[0])
    run = kg.train()
    kg.publish(run.id)
    return kg, run


@pytest.fixture
def live(empty, sources, trained):
    """As `trained`, for tests that change it: the home, with a copy of that run live."""
    empty.load(sources)
    shutil.copytree(trained[1].folder, empty.settings.home / "runs" / trained[1].id)
    empty.publish(trained[1].id)
    return empty


@pytest.fixture(scope="session")
def like():
    """The same home with other settings."""
    return lambda kg, **settings: PhosKG(**kg.settings.model_dump(exclude_unset=True) | settings)


@pytest.fixture(scope="session")
def environment_of():
    def of(kg):
        variables = {"PHOSKG_HOME": str(kg.settings.home)}
        variables |= {f"PHOSKG_{group.upper()}": json.dumps(values) for group, values in QUICK.items()}
        if kg.settings.neo4j_uri:
            variables |= {"NEO4J_URI": kg.login().uri, "NEO4J_PASSWORD": kg.login().password}
        return variables

    return of


@pytest.fixture(scope="session")
def cli(environment_of):
    def run(kg, *arguments, wait=True, **environment):
        command = [sys.executable, "-m", "phoskg", *map(str, arguments)]
        env = os.environ | environment_of(kg) | environment
        if wait:
            return subprocess.run(command, env=env, capture_output=True, text=True, timeout=900)
        return subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    return run


@pytest.fixture(scope="session")
def snapshot():
    def of(kg):
        """Every node and edge with its properties, but for the load's own record."""
        with kg.database() as db:
            nodes = db.read("MATCH (n) WHERE NOT n:PhosKG RETURN labels(n) AS labels, properties(n) AS p")
            edges = db.read("MATCH (a)-[r]->(b) RETURN [a.id, type(r), b.id] AS labels, properties(r) AS p")
        return sorted(repr((row["labels"], sorted(row["p"].items()))) for row in nodes + edges)

    return of


@pytest.fixture
def http_server():
    """Serve `answer(path) -> (status, headers, body)` on loopback, and return the address."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, headers, body = answer(self.path)
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
