"""Real Neo4j servers on loopback, generated sources, and the real data where it lies beside the checkout."""

import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from hypothesis import settings

from kg_loader.synthetic import generate_sources
from phoskg import PhosKG

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# A developer's own settings must never point a test at their data.
for name in list(os.environ):
    if name.startswith(("NEO4J_", "PHOSKG_")) and name not in ("PHOSKG_CACHE", "PHOSKG_MAVEN_URL"):
        del os.environ[name]

QUICK = {"graphphos": {"epochs": 3}}


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared" / "data"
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


def _home(tmp_path_factory, name):
    kg = PhosKG(home=tmp_path_factory.mktemp(name), **QUICK)
    yield kg
    kg.server.stop()


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    yield from _home(tmp_path_factory, "a scratch home")


@pytest.fixture
def empty(scratch):
    """A home with an empty graph."""
    with scratch.database() as db:
        db.write_unbounded("MATCH ()-[r]->()", "r", "DELETE r")
        db.write_unbounded("MATCH (n)", "n", "DELETE n")
    shutil.rmtree(scratch.settings.home / "runs", ignore_errors=True)
    return scratch


@pytest.fixture(scope="session")
def _trained_home(tmp_path_factory):
    yield from _home(tmp_path_factory, "trained")


@pytest.fixture(scope="session")
def trained(_trained_home, generated):
    """A home with the generated sources loaded and a run live, which tests only read; and that run."""
    _trained_home.load(generated[0])
    run = _trained_home.train()
    _trained_home.publish(run.id)
    return _trained_home, run


@pytest.fixture(scope="session")
def cli():
    def run(kg, *arguments, wait=True, **environment):
        command = [sys.executable, "-m", "phoskg", *map(str, arguments)]
        env = os.environ | {"PHOSKG_HOME": str(kg.settings.home)} | environment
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
