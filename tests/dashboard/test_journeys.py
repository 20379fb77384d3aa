import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from phoskg import PhosKG

DISEASE = "MESH:SYN0000"


@pytest.fixture(scope="module")
def site(trained, serve):
    with serve(trained[0]) as (address, _):
        yield address


def rows(page, name):
    return page.get_by_role("table", name=name, exact=True).locator("tbody tr")


def enter(page, name, text, key="Enter"):
    page.get_by_role("textbox", name=name).fill(text)
    page.keyboard.press(key)


def download(page, name):
    with page.expect_download() as started:
        page.locator(f".st-key-save-{name.replace(' ', '-')}").get_by_role("button").click()
    return pd.read_csv(started.value.path())


def test_from_a_misspelt_disease_to_a_site_its_reason_and_a_download_without_torch(trained, serve, visit):
    kg = trained[0]
    name, best = kg.node("disease", DISEASE)["name"], kg.query("top-sites", disease=DISEASE).iloc[0]
    with serve(kg) as (address, process):
        page = visit(address)
        expect(page.get_by_text("Synthetic data: every name")).to_be_visible()
        expect(rows(page, "Sources").first).to_contain_text("UniProt")
        enter(page, "Search", name.lower().replace("syndrome", "sindrome"))
        page.get_by_role("link", name=name).click()
        expect(rows(page, "Predicted sites").first).to_contain_text(best.reason)
        assert download(page, "Predicted sites").site[0] == best.site
        rows(page, "Predicted sites").first.get_by_role("link", name="Why?").click()
        expect(rows(page, "Why").first).to_contain_text(best.reason)
        expect(page.get_by_label("Evidence graph")).to_contain_text(name[:20])

        shared = visit(page.url)
        expect(rows(shared, "Why").first).to_contain_text(best.reason)
        shared.get_by_role("link", name="Protein FAKE").click()
        expect(rows(shared, "Known sites").filter(has_text=best["name"])).to_have_count(1)
        assert not [each.path for each in process.memory_maps() if "libtorch" in each.path]


def test_filters_live_in_the_address(trained, site, visit):
    curated = trained[0].query("curated-sites", disease=DISEASE)
    human = curated[curated.from_ortholog.isna() & curated.site.str.startswith("SYN")]
    page = visit(f"{site}/disease?id={DISEASE}&direction=down")
    expect(rows(page, "Curated sites")).to_have_count(int((curated.direction == "down").sum()))
    page.get_by_text("Human evidence only").click()
    expect(page).to_have_url(re.compile("human=true"))
    expect(rows(visit(page.url), "Curated sites")).to_have_count(int((human.direction == "down").sum()))


def test_from_an_upload_to_its_enrichment_unseen_by_others(trained, generated, site, visit, tmp_path):
    lines = [f"{id},{0.01 if DISEASE in truth else 0.5},<img src=x> Crohn's" for id, truth in generated[1].items()]
    (tmp_path / "mine.csv").write_text("\n".join(["<b>site</b>,p,note", *lines, "junk,1,"]))
    page = visit(f"{site}/my-data")
    page.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")
    expect(page.get_by_text("site from '<b>site</b>'")).to_be_visible()
    expect(rows(page, "What resolved").last).to_contain_text("no site")
    findings = download(page, "Findings")
    assert findings.phoskg_site[:-1].tolist() == list(generated[1]) and findings.note[0] == "<img src=x> Crohn's"
    enter(page, "Which rows are your hits?", "p < 0.05")
    expect(rows(page, "Enriched curated diseases").first).to_contain_text(
        trained[0].node("disease", DISEASE)["name"].split()[1]
    )
    other = visit(page.url)
    expect(other.get_by_text("Nothing that you bring here is stored")).to_be_visible()
    enter(other, "Or paste sites", next(iter(generated[1])), "Control+Enter")
    expect(rows(other, "Findings")).to_have_count(1)


def test_a_protein_has_its_plot_structure_and_scores_on_demand(trained, site, visit):
    page = visit(f"{site}/protein?id=FAKE1")
    expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()
    expect(page.get_by_label("Structure", exact=True).and_(page.locator("canvas"))).to_be_visible()
    unscored = trained[0].query("MATCH (p:Protein) WHERE NOT EXISTS { (p)-[:PREDICTED_SITE]->() } RETURN p.id AS id")
    page.goto(f"{site}/protein?id={unscored.id[0]}")
    page.get_by_text("Score its residues now").click()
    expect(rows(page, "Candidate sites")).to_have_count(5)
    page.goto(f"{site}/protein")
    page.get_by_role("textbox").fill("mkrkaspeelt")
    page.get_by_role("button", name="Score").click()
    expect(rows(page, "Site scores")).to_have_count(2)


def test_the_neighbourhood_expands_on_a_click(trained, site, visit):
    first = trained[0].query("curated-sites", disease=DISEASE).iloc[0]
    page = visit(f"{site}/explore?kind=disease&id={DISEASE}")
    expect(page.get_by_label("Neighbourhood")).to_contain_text("more sites")
    page.get_by_label(f"Expand {first['name']}", exact=True).click()
    expect(page.get_by_label(f"Expand {first['name'].split()[0]}", exact=True)).to_be_visible()


def test_cypher_reads_and_never_writes_and_typed_markup_stays_text(site, visit):
    page = visit(f"{site}/cypher?query=kinase-sites")
    expect(page.get_by_test_id("stGraphVizChart")).to_contain_text("PHOSPHORYLATES")
    enter(page, "$kinase", "fakekin0")
    rows(page, "Results").first.wait_for()
    for query, shown in (
        ("RETURN '<i>x</i>' AS a", page.get_by_role("cell", name="<i>x</i>")),
        ("CREATE ()", page.get_by_text("read access")),
    ):
        page.get_by_role("textbox", name="Query").fill(query)
        page.get_by_role("button", name="Run").click()
        expect(shown).to_be_visible()
    expect(visit(f"{site}/kinase?id=<b>**x**</b>").get_by_text("no kinase '<b>**x**</b>'")).to_be_visible()
    expect(rows(visit(f"{site}/kinase?id=fakekin0"), "Sites").first).to_contain_text("FAKE")


def test_pages_follow_the_graph_from_empty_to_a_second_run(empty, sources, trained, serve, visit):
    with serve(empty) as (address, _):
        page = visit(f"{address}/disease?id={DISEASE}")
        expect(page.get_by_text("The graph is empty")).to_be_visible()
        empty.load(sources)
        page.reload()
        expect(page.get_by_text("No run is live yet")).to_be_visible()
        expect(rows(page, "Curated sites").first).to_contain_text("FAKE")
        for name, best in ("a", 1), ("b", 2):
            folder = Path(shutil.copytree(trained[1].folder, empty.settings.home / "runs" / name))
            (folder / "run.json").write_text(json.dumps(trained[1].record | {"id": name}))
            table = pd.read_parquet(folder / "ranker.parquet")
            table[table.rank_for_disease.fillna(9) >= best].to_parquet(folder / "ranker.parquet")
            empty.publish(name)
            page.reload()
            expect(rows(page, "Predicted sites")).to_have_count(51 - best)
        assert empty.retrain(sources / "missing")["outcome"] == "refused"
        empty.server.stop()
        page.get_by_role("link", name="Models").click()
        expect(page.get_by_text("Last retraining")).to_contain_text("refused")
        expect(rows(page, "Since the last run")).to_have_count(18)
        expect(page.get_by_role("columnheader", name="baseline", exact=True)).to_be_visible()


def test_a_password_is_asked_for_and_needed_beyond_loopback(trained, serve, visit, cli):
    assert "PHOSKG_DASHBOARD_PASSWORD" in cli(trained[0], "dashboard", "--host", "127.0.0.2").stderr
    with serve(trained[0], PHOSKG_DASHBOARD_PASSWORD="an invented one") as (address, _):
        page = visit(f"{address}/disease?id={DISEASE}")
        enter(page, "Password", "wrong")
        expect(page.get_by_text("That is not the password")).to_be_visible()
        expect(page.get_by_role("table")).to_have_count(0)
        enter(page, "Password", "an invented one")
        expect(rows(page, "Curated sites").first).to_be_visible()


def test_a_users_server_that_stops_gives_a_useful_page(embedded, serve, visit, tmp_path):
    login = embedded.server.login()
    with serve(PhosKG(home=tmp_path), NEO4J_URI=login.uri, NEO4J_PASSWORD=login.password) as (address, _):
        embedded.server.stop()
        expect(visit(address).get_by_text("No connection to Neo4j")).to_be_visible()
