"""The right values on the real sources. These skip without ../shared/data."""

import shutil

import pandas as pd
import pytest

from cypher import schema
from kg_loader.files import source_files
from kg_loader.readers import read_sources
from kg_loader.tables import build_tables
from phoskg import PhosKGError


@pytest.fixture(scope="module")
def read(shared):
    return read_sources(source_files(shared / "sources"))


@pytest.fixture(scope="module")
def tables(read):
    return build_tables(read[0])


@pytest.fixture(scope="module")
def node_of(tables):
    sites = tables["Psite"]
    return {alias: id for id, aliases in zip(sites.id, sites.aliases) for alias in aliases} | dict(
        zip(sites.id, sites.id)
    )


def psp(shared, name):
    return pd.read_csv(
        shared / "sources/psp" / name, sep="\t", skiprows=3, encoding="latin-1", quoting=3, index_col=False
    )


def test_every_row_is_loaded_or_counted(read):
    _, files, unclaimed = read
    assert not unclaimed
    assert all(file.rows == file.loaded + sum(file.skipped.values()) for file in files)
    assert [file.rows for file in files if file.kind != "structure"] == [
        *(20_420, 322, 12_209, 35_665, 135_792, 3_253, 23_604, 19_524, 4_232, 85_364)
    ]
    assert sum(file.loaded for file in files if file.kind == "structure") == 318


def test_edges_on_the_papers_sites_and_diseases(shared, tables, node_of):
    pairs = pd.read_csv(shared / "sources/associations/cdvgl_pda.csv")
    kept = {"Psite": set(pairs.site.map(node_of)), "Disease": set(pairs.disease)}
    counts = {}
    for edge in schema.CONTEXT_EDGES:
        table = tables[edge.type]
        for label, end in (edge.source, "source"), (edge.target, "target"):
            table = table[table[end].isin(kept[label])] if label in kept else table
        counts[edge.type] = len(table)
    assert (counts["IMPLICATED_IN"], counts["PATHWAY_LINKED_TO"]) == (13_160, 90_523)
    # Joining a site's numberings merges a few of the paper's sites, and brings them more rows.
    for name, count in {"HAS_SITE": 2_322, "PHOSPHORYLATES": 4_075, "HAS_FUNCTION": 4_177, "REGULATES": 5_340}.items():
        assert counts[name] == pytest.approx(count, rel=0.02)
    assert counts["GO_LINKED_TO"] == pytest.approx(75_018, rel=0.04)


def test_every_site_has_its_residue_at_its_position_and_one_node(tables):
    sequences, sites = dict(zip(tables["Protein"].id, tables["Protein"].sequence)), tables["Psite"]
    verified = sites[sites.verified]
    for id in (*verified.id, *verified.canonical_id.dropna()):
        protein, place = id.rsplit("_", 1)
        if isinstance(sequences[protein], str):
            assert sequences[protein][int(place[1:]) - 1] == place[0] in "STY"
    assert sites.canonical_id.dropna().is_unique
    assert tables["Protein"].set_index("id").sequence[sites[~sites.verified].protein].isna().all()


def test_psps_human_phosphosites_are_placed_on_a_sequence(shared, tables, node_of):
    written = []
    for name, prefix in (
        ("Disease-associated_sites", ""),
        ("Regulatory_sites.gz", ""),
        ("Kinase_Substrate_Dataset", "SUB_"),
    ):
        rows = psp(shared, name).rename(columns=lambda column: column.removeprefix(prefix))  # noqa: B023
        rows = rows[(rows.ORGANISM == "human") & rows.MOD_RSD.str.fullmatch(r"[STY]\d+(-p)?")]
        written += (rows.ACC_ID + "_" + rows.MOD_RSD.str.removesuffix("-p")).tolist()
    verified = set(tables["Psite"].query("verified").id)
    share = sum(node_of.get(site) in verified for site in written) / len(written)
    print(f"{share:.2%} of {len(written):,} rows")
    assert share > 0.99


@pytest.mark.parametrize(
    ("written", "node"),
    [
        ("P10636_T534", "P10636-8_T217"),  # Tau goes by its isoform's numbers.
        ("P10636_S519", "P10636-8_S202"),
        ("P05067_T743", "P05067-4_T668"),
        ("P68431_S10", "P68431_S11"),  # Histone H3, without its first Met.
        ("P31749_S473", "P31749_S473"),
    ],
)
def test_known_numberings(written, node, node_of):
    assert node_of[written] == node


def test_taus_isoform_numbers_on_the_canonical_accession_are_not_loaded(tables):
    curated = set(tables["ASSOCIATED_WITH"].source)
    assert "P10636-8_S396" in curated and curated.isdisjoint({"P10636_S396", "P10636_S235"})


def test_a_mouse_site_stays_one_and_is_tied_to_the_human_one(tables):
    assert tables["Psite"].set_index("id").name["P31750_S473"] == "Akt1 S473 (mouse)"
    assert ("P31750_S473", "P31749_S473") in set(map(tuple, tables["ORTHOLOG_OF"].values))


def test_psps_diseases_are_mapped_and_agree_with_the_papers_curation(shared, read, tables, node_of):
    rows = psp(shared, "Disease-associated_sites")
    rows = rows[rows.MOD_RSD.str.fullmatch(r"[STY]\d+-p")].dropna(subset="DISEASE")
    ids = {name: match.id for (name, source), match in read[0].disease_matches.items() if source == "PSP"}
    mapped = rows.DISEASE.map(lambda cell: all(ids.get(name.strip()) for name in cell.split(";")))
    edges = tables["ASSOCIATED_WITH"]
    from_psp = edges[edges.sources.map(lambda sources: "PSP" in sources)]
    agreeing = from_psp.sources.map(lambda sources: "cdvgl_pda" in sources)
    print(f"{mapped.mean():.1%} of {len(rows):,} rows mapped; {agreeing.mean():.1%} of {len(from_psp):,} pairs agree")
    assert mapped.mean() > 0.95
    assert agreeing.mean() > 0.9
    assert [ids[name] for name in ("PSP", "MI", "pre-ecalampsia", "HER2 positive breast cancer", "CS")] == [
        *("MESH:D013494", "MESH:D009203", "MESH:D011225", "MESH:D001943", None)
    ]


def test_true_provider_files(shared, tmp_path):
    for name in "CTD_diseases.2017.tsv.gz", "uniprot_with_isoforms.fasta.gz", "structures/outdated":
        (tmp_path / name.rpartition("/")[2]).symlink_to(shared / "formats" / name)
    facts, files, _ = read_sources(source_files(tmp_path))
    assert facts.terms["MESH:D000544"].name == "Alzheimer Disease"
    assert any("-" in accession for accession in facts.proteome.proteins)
    assert [bool(file.skipped) for file in files] == [False, False, True, True, True]
    shutil.copy(shared / "formats/uniprot_modified_residue_export.xlsx", tmp_path)
    with pytest.raises(PhosKGError, match="lacks the column Sequence"):
        read_sources(source_files(tmp_path))


def test_2019_then_2024_is_2024_alone_and_answers_by_any_name(shared, empty, snapshot, tmp_path):
    # CTD's pathways and the observed sites are the same in both, and would only add minutes.
    for release, psp_folder in ("old", "psp-2019"), ("new", "sources/psp"):
        (tmp_path / release).mkdir()
        for name in psp_folder, "sources/uniprot", "sources/ctd/CTD_diseases.tsv.gz":
            (tmp_path / release / name.rpartition("/")[2]).symlink_to(shared / name)
    empty.load(tmp_path / "new")
    alone = snapshot(empty)
    with pytest.raises(PhosKGError, match="down from"):
        empty.load(tmp_path / "old")
    empty.load(tmp_path / "old", allow_shrink=True)
    changes = empty.load(tmp_path / "new")["changes"]["ASSOCIATED_WITH"]
    assert changes["added"] > 500 > changes["withdrawn"] > 0
    assert snapshot(empty) == alone

    for site in "P10636-8_T217", "P10636_T534", "MAPT T217":
        assert empty.query("curated-diseases", site=site).name[0] == "Alzheimer Disease"
    subtype = empty.query("curated-sites", disease="HER2 positive breast cancer")
    assert any("HER2 positive breast cancer" in names for names in subtype.source_names)
    assert (empty.node("disease", "alzheimers")["id"], empty.node("protein", "tau")["id"]) == ("MESH:D000544", "P10636")


def test_researchers_site_lists(shared, empty, tmp_path):
    for name in "psp", "uniprot", "sites":
        (tmp_path / name).symlink_to(shared / "sources" / name)
    empty.load(tmp_path)
    lists = {path.stem: empty.read_sites(path) for path in (shared / "sitelists").iterdir()}
    assert {name: sum(bool(row.sites) for row in found.outcomes) for name, found in lists.items()} == {
        **{"maxquant_a": 150, "fragpipe_a": 200, "diann_a": 40, "spectronaut_site_mouse": 0, "phosr_a": 321},
        **{
            "ksea_a": 396,
            "supplement_a": 362,
            "cptac_a": pytest.approx(115, abs=4),
            "cptac_c": pytest.approx(152, abs=4),
        },
    }
    assert lists["spectronaut_site_mouse"].summary == {"other species": 140, "other modification": 10}
    assert lists["cptac_a"].outcomes[0].status == "other numbering"  # AAAS s462 is UniProt's S495.
    for name, column in ("maxquant_a", "Sequence window"), ("diann_a", "Sequence"):
        found = lists[name]
        for flanks, row in zip(found.table.column(found.table.find(column)), found.outcomes):
            for site in row.sites:
                around = found.sites[site]["window"][35 - 5 : 35 + 6]
                middles = [flank[len(flank) // 2 - 5 :][:11] for flank in flanks.split(";")]
                assert any(around[:6] == middle[:6] or around[5:] == middle[5:] for middle in middles)
    typed = empty.read_sites(b"AKT1 S473\nP31749_S473\nAkt pSer473\np53-Ser15\ntau T217")
    assert empty.annotate(typed).phoskg_site.tolist() == ["P31749_S473"] * 3 + ["P04637_S15", "P10636-8_T217"]
