import numpy as np
import pandas as pd
import pytest

from ml.enrichment import kinase_activity, over_representation


@pytest.fixture(scope="module")
def world():
    """Genes of very unequal size, and sets that take many sites from the same few genes."""
    rng = np.random.default_rng(0)
    gene = np.repeat(np.arange(600), rng.geometric(0.15, 600))
    measured = pd.DataFrame({"site": np.arange(len(gene)), "name": np.arange(len(gene)).astype(str), "gene": gene})
    sets = [
        measured[measured.gene.isin(rng.choice(gene, rng.integers(3, 25)))]
        .sample(frac=0.7, random_state=n)[["site"]]
        .assign(id=n)
        for n in range(60)
    ]
    return measured, pd.concat(sets).assign(evidence="kinase", term=lambda table: table.id)


@pytest.mark.parametrize("unit", ["gene", "site"])
def test_random_lists_give_no_more_hits_than_the_fdr_allows(world, unit):
    (measured, sets), rng = world, np.random.default_rng(1)
    lists = ((rng.random(measured[unit].max() + 1) < 0.15)[measured[unit]] for _ in range(100))
    tables = [over_representation(measured.assign(chosen=chosen), sets) for chosen in lists]
    assert np.mean([(table.fdr <= 0.05).any() for table in tables]) <= 0.05
    assert 0.005 < (pd.concat(tables).p <= 0.05).mean() <= 0.05


def test_a_planted_set_is_found_with_its_sign(world):
    (measured, sets), rng = world, np.random.default_rng(2)
    planted = sets.merge(measured).groupby("id").gene.nunique().idxmax()
    inside = measured.site.isin(sets.site[sets.id == planted])
    best = over_representation(measured.assign(chosen=inside | (rng.random(len(inside)) < 0.05)), sets).iloc[0]
    assert (best.id, best.genes_chosen) == (planted, best.genes_measured) and best.fdr < 1e-6
    best = kinase_activity(measured.assign(change=rng.normal(size=len(inside)) - 2 * inside), sets).iloc[0]
    assert best.id == planted and best.z < -5


def test_sets_with_too_few_measured_genes_are_not_reported(world):
    measured, sets = world
    few = measured[measured.gene.isin(sets.merge(measured).gene.unique()[:2])]
    assert over_representation(few.assign(chosen=few.site % 2 == 0), sets).empty
