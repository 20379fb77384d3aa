import shutil
import socket
import time
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture
def visit(cli):
    @contextmanager
    def opened(kg):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        server = cli(kg, "dashboard", "--port", port, wait=False, STREAMLIT_SERVER_HEADLESS="true")
        try:
            while not (listening := _listening(server.pid, port)):
                assert server.poll() is None
                time.sleep(0.2)
            assert listening == ["127.0.0.1"]
            with sync_playwright() as playwright:
                found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
                page = playwright.chromium.launch(executable_path=next(filter(None, found), None)).new_page()
                requests = []
                page.on("request", lambda request: requests.append(request.url))
                page.goto(f"http://127.0.0.1:{port}")
                yield page
                expect(page.get_by_test_id("stException")).to_have_count(0)
                assert not [url for url in requests if url.startswith("http") and "//127.0.0.1:" not in url]
        finally:
            server.terminate()
            server.wait()

    return opened


def _listening(pid, port):
    connections = [each for child in psutil.Process(pid).children() for each in child.net_connections()]
    return [each.laddr.ip for each in connections if each.status == "LISTEN" and each.laddr.port == port]


def first_row(page, tab):
    return page.get_by_role("tabpanel", name=tab).locator("table[role=grid] tbody tr").first


def test_it_shows_predictions_for_a_disease_and_a_site(trained, visit):
    kg = trained[0]
    disease = kg.query("curated-counts").iloc[3]
    site = kg.query("top-sites", disease=disease.disease).iloc[0]
    with visit(kg) as page:
        expect(page.get_by_text("Synthetic data: every name")).to_be_visible()
        page.get_by_role("combobox").fill(disease["name"])
        page.get_by_role("option", name=disease["name"]).click()
        expect(first_row(page, "Sites for a disease")).to_contain_text(site.site)

        page.get_by_role("tab", name="Diseases for a site").click()
        for typed in "<b>x</b> **y**", site["name"]:
            page.get_by_role("textbox", name="Site").fill(typed)
            page.keyboard.press("Enter")
            if typed != site["name"]:
                expect(page.get_by_text("'<b>x</b> **y**' is not a site")).to_be_visible()
        expect(first_row(page, "Diseases for a site")).to_contain_text(
            kg.query("top-diseases", site=site.site).disease[0]
        )

        page.get_by_role("tab", name="How good is it?").click()
        expect(page.get_by_role("columnheader", name="baseline")).to_be_visible()


def test_an_empty_graph_and_a_missing_run_give_a_useful_page(empty, sources, visit):
    with visit(empty) as page:
        expect(page.get_by_text("The graph is empty")).to_be_visible()
        empty.load(sources)
        page.reload()
        expect(page.get_by_text("No run is live yet").first).to_be_visible()
        expect(first_row(page, "Sites for a disease")).to_contain_text("FAKE")
