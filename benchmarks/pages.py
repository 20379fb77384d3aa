"""The dashboard of a home, in Chromium."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from playwright.sync_api import Browser, sync_playwright

VISITORS = 20
PATIENCE_SECONDS = 600
_ERRORS = "[data-testid=stException], [data-testid=stAlertContentError]"
_FOLLOW = """(link, to) => {
    link.setAttribute("href", to);
    link.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true}));
}"""


@dataclass
class Dashboard:
    browser: Browser
    address: str
    pid: int

    def __post_init__(self):
        self.page = self.browser.new_page()

    def open(self, path, label):
        """After `#` comes a file to upload."""
        path, _, upload = path.partition("#")
        self.page.goto(f"{self.address}/{path}", timeout=0)
        if upload:
            self.page.locator("input[type=file]").set_input_files(upload)
        _await(self.page, label)

    def leave(self):
        self.page.goto(f"{self.address}/my-data")
        self.page.get_by_text("Nothing that you bring here is stored").wait_for()

    def follow(self, path, label):
        self.page.locator("a[data-inside]").first.evaluate(_FOLLOW, path)
        _await(self.page, label)

    def crowd(self, pages):
        visits = [(self.browser.new_page(), *pages[n % len(pages)]) for n in range(VISITORS)]
        for page, path, _ in visits:
            page.goto(f"{self.address}/{path}", timeout=0, wait_until="commit")
        for page, _, label in visits:
            _await(page, label)
        for page, *_ in visits:
            page.close()


def _await(page, label):
    # Not `wait_for`, whose pauses grow to half a second and would be counted as the page's.
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not page.locator(f'[aria-label="{label}"], {_ERRORS}').count() and time.monotonic() < deadline:
        time.sleep(0.03)
    assert page.locator(f'[aria-label="{label}"]').count(), page.inner_text("body")


@contextmanager
def dashboard(log):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "phoskg", "dashboard", f"--port={port}"]
    with subprocess.Popen(command, stdout=log, stderr=log) as server, sync_playwright() as playwright:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            yield Dashboard(browser, f"http://127.0.0.1:{port}", server.pid)
        finally:
            server.terminate()
