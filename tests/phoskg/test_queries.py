"""Each named query's answer on a small graph that can be checked by eye, and the limits on free Cypher."""

import pytest

from cypher.library import named_queries
from phoskg import PhosKGError

SEQUENCE = "MAAAAAAAASPKKKKKKKKTPEEEEEEEEYDDDDDDDDDSLLLL"
FILES = {
    "uniprot.tsv": [
        "Entry\tGene Names\tProtein names\tOrganism\tGeneID\tSequence",
        f"Q00001\tZOR1 ZAU\tZorbin\tHomo sapiens\t1\t{SEQUENCE}",
        "Q00002\tKIN1\tKinase one\tHomo sapiens\t2\tMGGGGGGGGSHHHHHHHH",
    ],
    "CTD_diseases.tsv": [
        "DiseaseName\tDiseaseID\tTreeNumbers\tSynonyms",
        "Blikheimer Disease\tMESH:D000001\tC1.1\tBlik Dementia",
        "Early Blik Palsy\tMESH:D000002\tC1.1.1\t",
        "Quon Fever\tMESH:D000003\tC2.1\t",
    ],
    "genes.csv": [
        "GeneSymbol,GeneID,DiseaseName,DiseaseID,DirectEvidence,PubMedIDs",
        *(f"ZOR1,1,x,MESH:D00000{n},marker/mechanism,7" for n in (1, 3)),
    ],
    "kinases.tsv": [
        "KINASE\tKIN_ACC_ID\tKIN_ORGANISM\tSUB_ACC_ID\tSUB_GENE\tSUB_ORGANISM\tSUB_MOD_RSD\tSITE_GRP_ID\tSITE_+/-7_AA\t"
        "IN_VIVO_RXN\tIN_VITRO_RXN",
        *(
            f"K1\tQ00002\thuman\tQ00001\tZOR1\thuman\t{site}\t\t\t{vivo}\tX"
            for site, vivo in [("S10", "X"), ("S40", "")]
        ),
    ],
    "lab.csv": [
        "site,disease,direction,pmids,organism",
        "Q00001_S10,MESH:D000001,up,11,",
        "Q00001_S10,MESH:D000003,down,12,",
        "Q00001_T20,MESH:D000002,up,13,",
        "Q99999_S5,MESH:D000001,up,,mouse",
    ],
}
BLIK = {"disease": "blikheimers"}
ANSWERS = [
    ("curated-counts", {}, ["name", "sites"], [["Blikheimer Disease", 2], ["Early Blik Palsy", 1], ["Quon Fever", 1]]),
    ("curated-sites", BLIK, ["site", "pmids"], [["Q00001_S10", ["11"]], ["Q99999_S5", []]]),
    ("curated-sites-human", {"disease": "blik dementia"}, ["site"], [["Q00001_S10"]]),
    (
        "curated-sites-below",
        BLIK,
        ["site", "disease"],
        [["Q00001_S10", "MESH:D000001"], ["Q00001_T20", "MESH:D000002"], ["Q99999_S5", "MESH:D000001"]],
    ),
    (
        "curated-diseases",
        {"site": "zau pSer10"},
        ["name", "direction"],
        [["Blikheimer Disease", "up"], ["Quon Fever", "down"]],
    ),
    ("site-kinases", {"site": "Zor S40"}, ["name", "in_vivo"], [["K1", False]]),
    (
        "protein-sites",
        {"protein": "zorbin"},
        ["canonical_position", "kinases", "diseases"],
        [[10, ["K1"], ["Blikheimer Disease", "Quon Fever"]], [20, [], ["Early Blik Palsy"]], [40, ["K1"], []]],
    ),
    ("kinase-sites", {"kinase": "kin1"}, ["name", "in_vivo"], [["ZOR1 S10", True], ["ZOR1 S40", False]]),
    ("disease-kinases", BLIK, ["name", "disease_sites", "all_sites"], [["K1", 1, 2]]),
    ("related-diseases", BLIK, ["name", "shared_sites"], [["Quon Fever", 1], ["Early Blik Palsy", 0]]),
    ("shared", BLIK | {"other": "D000003"}, ["kind", "name"], [["site", "ZOR1 S10"], ["gene", "ZOR1"]]),
    (
        "paths",
        BLIK | {"site": "ZOR1 S40"},
        ["kind", "path"],
        [
            ["gene", ["ZOR1 S40", "ZOR1", "Blikheimer Disease"]],
            ["PHOSPHORYLATES", ["ZOR1 S40", "K1", "ZOR1 S10", "Blikheimer Disease"]],
            ["HAS_SITE", ["ZOR1 S40", "Zorbin", "ZOR1 S10", "Blikheimer Disease"]],
        ],
    ),
]


def test_answers_from_the_curated_graph(empty, tmp_path):
    for name, lines in FILES.items():
        (tmp_path / name).write_text("\n".join([*lines, ""]))
    empty.load(tmp_path)
    for name, parameters, columns, expected in ANSWERS:
        table = empty.query(name, **parameters)
        table = table[table.kind != "SIMILAR_SITE"] if name == "paths" else table
        assert table[columns].to_numpy().tolist() == expected, name
    for typed in "blik", "blikhiemer":
        with pytest.raises(PhosKGError, match=r"Nearest: .*Blikheimer Disease"):
            empty.query("curated-sites", disease=typed)
    assert empty.search("zau").iloc[0].tolist() == ["protein", "Q00001", "ZOR1: Zorbin", True]


def test_answers_from_the_live_run(trained):
    kg, run = trained
    best = kg.query("top-sites", disease="MESH:SYN0000").iloc[0]
    assert kg.query("top-sites-all", disease="MESH:SYN0000").site[0] == best.site
    diseases, everything = (kg.query(name, site=best.site) for name in ("top-diseases", "top-diseases-all"))
    assert diseases.disease.tolist() == everything.disease.tolist()
    stored, fresh = kg.query("explain", site=best.site, disease="MESH:SYN0000"), kg.explain(best.site, "MESH:SYN0000")
    assert stored.reason[0] == best.reason and stored.strength.is_monotonic_decreasing
    assert stored[["reason", "pmids"]].equals(fresh[["reason", "pmids"]][: len(stored)])
    assert fresh.score[0] == pytest.approx(best.score, rel=1e-3)
    protein = kg.query("MATCH (p)-[:PREDICTED_SITE]->() RETURN min(p.id) AS id").id[0]
    scores = kg.query("site-scores", protein=protein)
    assert kg.query("candidate-sites", protein=protein).site.tolist() == scores.site[~scores.known].tolist() != []
    [row] = kg.query("provenance").itertuples()
    assert (row.run_id, row.model, row.fingerprint) == (run.id, "ranker", run.record["fingerprint"])
    assert any(source.startswith("psp/Regulatory_sites: ") for source in row.sources)


def test_a_site_that_the_graph_never_saw_is_scored_on_demand_and_marked(trained):
    kg = trained[0]
    site = kg.query("MATCH (c:CandidateSite) RETURN c.name AS name ORDER BY name").name[0]
    diseases = kg.query("top-diseases", site=site)
    assert diseases["rank"].tolist() == list(range(1, 11)) and set(diseases.rests_on) == {"gene or sequence alone"}
    why = kg.query("explain", site=site, disease=diseases.disease[0])
    assert (why.reason[0], why.score[0]) == (diseases.reason[0], pytest.approx(diseases.score[0], rel=1e-3))


@pytest.mark.parametrize("named", named_queries().values(), ids=lambda named: named.name)
def test_a_named_query_runs_as_it_is_and_starts_from_an_index(trained, named):
    with trained[0].database() as db:
        plan = str(db.explain(named.text, dict.fromkeys(named.parameters, "x")).plan)
    assert "AllNodesScan" not in plan
    assert "IndexSeek" in plan or named.name == "curated-counts"  # That one counts a whole edge type.
    assert trained[0].query(named.text, **dict.fromkeys(named.parameters, "x")).empty == bool(named.parameters)


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (n)",
        "SHOW USERS",
        "SHOW TRANSACTIONS",
        "TERMINATE TRANSACTIONS 'none'",
        "CALL dbms.listConfig()",
        "CALL db.info()",
        "RETURN [x IN [1] | EXISTS { CALL db.labels() YIELD label CALL db.info() YIELD name WHERE x = 1 RETURN name }]",
        "LOAD CSV FROM 'file:///none.csv' AS row RETURN row",
        "RETURN [x IN [1] | COUNT { LOAD CSV FROM 'file:///none.csv' AS row WITH row WHERE x = 1 RETURN row }]",
        "RETURN [x IN [1] | COLLECT { CALL `db`.`info`() YIELD name WHERE x = 1 RETURN name }]",
    ],
)
def test_free_cypher_only_reads_the_graph(trained, query):
    with pytest.raises(PhosKGError, match="read access"):
        trained[0].query(query)


def test_keywords_in_text_and_allowed_procedures_pass(trained):
    assert trained[0].query("RETURN 'LOAD CSV; CALL db.info(); DELETE' AS `CALL me`").shape == (1, 1)
    assert "Psite" in set(trained[0].query("CALL db.labels()").label)


def test_the_row_and_time_limits_are_stated(trained, capsys, like):
    kg = like(trained[0], query_rows=5, query_seconds=0.5)
    assert len(kg.query("UNWIND range(1, 5) AS n RETURN n")) == 5 and "limit" not in capsys.readouterr().err
    assert len(kg.query("UNWIND range(1, 9999) AS n RETURN n")) == 5 and "first 5 rows" in capsys.readouterr().err
    with pytest.raises(PhosKGError, match=r"limit of 0\.5 s"):
        kg.query("MATCH (a), (b), (c), (d) WHERE a.id + b.id = c.id + d.name RETURN count(*)")
