import pandas as pd
import pytest

from ml.evaluation import sites
from ml.site.proteins import proteins_of


@pytest.fixture
def fitted_on(monkeypatch):
    """The split and the settings of each training."""
    seen, fit = [], sites.fit_graphphos

    def watched(split, library, settings, cache):
        seen.append((split, settings.graphphos))
        return fit(split, library, settings, cache)

    monkeypatch.setattr(sites, "fit_graphphos", watched)
    return seen


def marked(proteins, residues):
    def text(protein):
        return "".join(x + "#" * (at in protein.sites and x in residues) for at, x in enumerate(protein.sequence, 1))

    return "".join(f">{each.id}\n{text(each)}\n" for each in proteins)


def test_published_sets_are_judged_with_no_test_protein_in_training(trained, graph, fitted_on, tmp_path):
    human = [each for each in proteins_of(graph) if each.organism == "human"]
    test = human[:40]
    renamed = marked(test[:1], "ST").replace(test[0].id, "ANOTHER")
    (tmp_path / "train_ST.fasta").write_text(marked(human[30:], "ST") + renamed)
    for residues in "ST", "Y":
        (tmp_path / f"test_{residues}.fasta").write_text(marked(test, residues))
    rows = (f">{each.id}\n" + "".join(f"{at}\tS\t{int(at in each.sites)}\n" for at in each.candidates) for each in test)
    (tmp_path / "deeppsp_scores_ST.txt").write_text("".join(rows))
    for name, proteins in ("train", human[30:]), ("test", test):
        (tmp_path / f"{name}_accessions.txt").write_text("\n".join(each.id for each in proteins))

    found = trained[0].evaluate(["deeppsp", "deeppsp-sources", "graphphos-lists"], out=tmp_path, benchmarks=tmp_path)
    found = found["protocols"]
    for split, _ in fitted_on:
        assert {each.sequence for each in split.train + split.validation}.isdisjoint(each.sequence for each in test)
    for name in "deeppsp, S/T", "deeppsp, Y", "deeppsp-sources, S/T", "graphphos-lists":
        assert (
            found[name]["models"]["graphphos"]["AP"]["value"]
            > 0.7
            > found[name]["models"]["letter-rate"]["AP"]["value"]
        )
    assert found["deeppsp, S/T"]["models"]["DeepPSP, called at 0.5"]["MCC"]["value"] == 1
    bins = pd.DataFrame(found["deeppsp, S/T"]["reliability"]["graphphos"]).sum()
    assert bins.expected == pytest.approx(bins.reported, rel=0.3)
    never = {name: cell["value"] for name, cell in found["graphphos-lists"]["models"]["always no"].items()}
    assert never["precision"] == pytest.approx(never["accuracy"] ** 2) and never["MCC"] == 0
    assert "Calibration of graphphos" in (tmp_path / "evaluation.html").read_text(encoding="utf-8")


def test_each_ablation_trains_another_model(trained, like, fitted_on):
    found = like(trained[0], graphphos={"epochs": 1, "proteins": 60}).evaluate(["ablations", "proteins"])["protocols"]
    precisions = {name: cells["AP"]["value"] for name, cells in found["ablations"]["models"].items()}
    assert {"sage alone", "with pssm", "without exposure", "high pLDDT", "a model for each residue"} < set(precisions)
    assert len(set(precisions.values())) >= len(precisions) - 3
    high, low = ({each.id for each in split.train if each.structure} for split, how in fitted_on if how.plddt != "all")
    assert high and low and high.isdisjoint(low)
    assert "proteins, other species" in found


def test_all_proteins_scores_the_proteome_and_marks_what_it_learnt_from(live, like):
    kg = like(live, all_proteins=True)
    run = kg.runs()[-1]["id"]
    before = kg.query("MATCH (p)-[:PREDICTED_SITE]->() RETURN DISTINCT p.id AS id")
    summary = kg.retrain()
    assert kg.runs()[-1]["taken_over"] == {"ranker": run, "graphphos": run} and summary["outcome"] == "published"
    now = kg.query(
        "MATCH (p {organism: 'human'})-[r:PREDICTED_SITE]->() RETURN DISTINCT p.id AS id, r.seen_in_training AS seen"
    )
    assert len(now) == 150 and set(now.id) - set(before.id)
    learnt = pd.read_parquet(kg.settings.home / "runs" / summary["run"] / "graphphos-labels.parquet").protein
    assert live.retrain()["outcome"] == "unchanged"  # The choice carries over.
    assert set(now.id[now.seen]) == set(learnt) and not now.seen.all()
