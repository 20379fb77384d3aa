import shutil
import socket
import time
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
        yield playwright.chromium.launch(executable_path=next(filter(None, found), None))


@pytest.fixture(scope="module")
def serve(cli):
    @contextmanager
    def served(kg, **environment):
        """Yields the address, and the Streamlit process."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        server = cli(kg, "dashboard", "--port", port, wait=False, STREAMLIT_SERVER_HEADLESS="true", **environment)
        try:
            while not (listening := _listening(server.pid, port)):
                assert server.poll() is None
                time.sleep(0.2)
            assert list(listening) == ["127.0.0.1"]
            yield f"http://127.0.0.1:{port}", listening["127.0.0.1"]
        finally:
            server.terminate()
            server.wait()

    return served


def _listening(pid, port):
    connections = [(each, child) for child in psutil.Process(pid).children() for each in child.net_connections()]
    return {each.laddr.ip: child for each, child in connections if each.status == "LISTEN" and each.laddr.port == port}


@pytest.fixture
def visit(browser):
    """Open an address as a new visitor. No page may end in a traceback or ask another host for anything."""
    pages, requests = [], []

    def opened(address):
        pages.append(page := browser.new_page(viewport={"width": 1366, "height": 768}))
        page.set_default_timeout(60_000)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        return page

    yield opened
    for page in pages:
        expect(page.get_by_test_id("stException")).to_have_count(0)
        page.close()
    assert not [url for url in requests if url.startswith("http") and "//127.0.0.1:" not in url]
