import gzip
import shutil

import pandas as pd
import pytest

from kg_loader.chains import read_chains, resolved
from kg_loader.files import open_documents
from phoskg import PhosKG, PhosKGError, scanning


@pytest.fixture
def kg(trained, tmp_path):
    """A home with a run and no database."""
    shutil.copytree(trained[0].settings.home / "runs", tmp_path / "home/runs")
    yield PhosKG(home=tmp_path / "home")
    assert not (tmp_path / "home/neo4j").exists()


def test_fasta_as_people_have_it_scores_as_the_run_did(kg, trained, cli, tmp_path):
    published = pd.read_parquet(trained[1].predictions("graphphos"))
    id = published.protein[0]
    sequence = trained[0].node("protein", id)["sequence"]
    (tmp_path / "in.fa").write_bytes(
        f">a one\r\n{sequence[:50].lower()}\r\n\r\n{sequence[50:]}*\r\n>a\r\nMXUS\r\n>b\nMKK".encode()
    )
    assert cli(kg, "scan", tmp_path / "in.fa", id.lower(), "--out", tmp_path / "out.csv").returncode == 0
    out = pd.read_csv(tmp_path / "out.csv")
    assert list(out) == ["protein", "position", "residue", "score", "structure_used"]
    assert out.query("protein == 'a (2)'").position.tolist() == [4]
    for name in "a", id:
        assert out[out.protein == name].score.tolist() == pytest.approx(
            published[published.protein == id].score.tolist(), abs=1e-4
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b" \n", "empty"),
        (b">x\n" + b"ACGT" * 9, "nucleotides"),
        (b">x\n" + b"MS" * 25_001, "limit"),
        (b">x\nMS*T", "position 3"),
        ("Q0", "neither"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_cannot_be_scored_is_refused(kg, text, message):
    with pytest.raises(PhosKGError, match=message):
        kg.scan([text])


def test_an_interrupted_scan_resumes(kg, tmp_path, monkeypatch):
    inputs, rows_of, scored = ["SYN00002", "SYN00003", "SYN00004"], scanning.rows_of, []

    def until_the_third(targets, scorer):
        for target, rows in zip(targets, rows_of(targets, scorer)):
            scored.append(target.id)
            if len(scored) == 3:
                raise KeyboardInterrupt
            yield rows

    kg.scan_to_file(inputs, tmp_path / "whole.csv")
    monkeypatch.setattr(scanning, "rows_of", until_the_third)
    with pytest.raises(KeyboardInterrupt):
        kg.scan_to_file(inputs, tmp_path / "out.csv")
    [partial] = tmp_path.glob("out.csv*")
    partial.write_bytes(partial.read_bytes()[:-9])
    kg.scan_to_file(inputs, tmp_path / "out.csv")
    assert scored[3:] == inputs[1:]
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_chain_with_gaps_is_matched_by_sequence_and_phosphates_change_nothing(kg, generated, tmp_path):
    lines = gzip.decompress((generated[0] / "structures/AF-SYN00001-F1.pdb.gz").read_bytes()).decode().splitlines(True)
    plain = "".join(lines[10:40] + lines[55:])
    sequence = "GGG" + read_chains("".join(lines))[0].sequence
    assert resolved(read_chains(plain)[0].on(sequence)) == len(lines) - 25
    scans = []
    for name, text in (
        ("plain", plain),
        ("bound", plain.replace("SER", "SEP").replace("THR", "TPO").replace("TYR", "PTR")),
    ):
        (tmp_path / name).mkdir()
        (tmp_path / name / "any name.pdb").write_text(text)
        scans.append(kg.scan([sequence.encode(), "SYN00002"], tmp_path / name))
    assert scans[0].equals(scans[1]) and not scans[0].score.equals(kg.scan([sequence.encode(), "SYN00002"]).score)
    assert scans[0].groupby("protein").structure_used.all().to_dict() == {"sequence": True, "SYN00002": False}


def test_true_experimental_entries_fall_on_their_proteins(shared):
    sequences = pd.read_csv(shared / "sources/uniprot/human_reviewed.tsv.gz", sep="\t", index_col="Entry").Sequence
    for name, accession, phosphorylated in ("3CQU.pdb.gz", "P31749", 308), ("2CJM.pdb.gz", "P24941", 160):
        [document] = open_documents(shared / "formats/structures" / name, name)
        placed = max((chain.on(sequences[accession]) for chain in read_chains(document.text)), key=resolved)
        assert resolved(placed) > 250 and placed[phosphorylated - 1, 3] == 100
        assert all(chain.on(sequences["P04637"]) is None for chain in read_chains(document.text))
