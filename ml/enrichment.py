"""Which site sets are over-represented among chosen sites. The unit is the gene, since its sites move together."""

import numpy as np
import pandas as pd
from scipy import stats

MIN_GENES = 3


def over_representation(measured: pd.DataFrame, sets: pd.DataFrame) -> pd.DataFrame:
    """`measured` has `site`, `name`, `gene` and `chosen`; `sets` has `evidence`, `id`, `term` and `site`.

    A gene counts for a set if one of its sites is both chosen and in the set. Its chance of that is taken from the
    genes with about as many measured sites, as they were chosen, whether site by site or whole.
    """
    genes = measured.groupby("gene").chosen.agg(measured="size", chosen="sum")
    genes["alike"] = np.log2(genes.measured).astype(int)
    members = sets.merge(measured).sort_values("name")
    members["hit"] = members.name.where(members.chosen)
    keys = ["evidence", "id", "term"]
    by_gene = (
        members.groupby([*keys, "gene"])
        .chosen.agg(members="size", hit="any")
        .reset_index()
        .join(genes.alike, on="gene")
    )

    cases = by_gene[["alike", "members"]].drop_duplicates().merge(genes.value_counts().reset_index())
    missed = stats.hypergeom.pmf(0, cases.measured, cases.chosen, np.minimum(cases.members, cases.measured))
    totals = cases.assign(hits=(1 - missed) * cases["count"]).groupby(["alike", "members"])[["hits", "count"]].sum()
    by_gene = by_gene.join((totals.hits / totals["count"]).rename("chance"), on=["alike", "members"])

    table = by_gene.groupby(keys).agg(
        genes_measured=("hit", "size"), genes_chosen=("hit", "sum"), expected=("chance", "sum")
    )
    table = table[table.genes_measured >= MIN_GENES]
    # A binomial at the mean chance has a heavier tail than the sum of unequal chances, so this errs on the safe side.
    table["p"] = stats.binom.sf(
        table.genes_chosen - 1, table.genes_measured, (table.expected / table.genes_measured).clip(0, 1)
    )
    table["fdr"] = table.groupby("evidence").p.transform(stats.false_discovery_control)
    table = table.join(members.groupby(keys).hit.agg(lambda names: names.dropna().tolist()).rename("sites"))
    return table.reset_index().sort_values(["evidence", "p", "term"], ignore_index=True)


def kinase_activity(measured: pd.DataFrame, sets: pd.DataFrame) -> pd.DataFrame:
    """KSEA's z score over `change`, a log fold change, with each substrate gene counted once."""
    measured = measured[np.isfinite(measured.change)]
    members = sets.merge(measured)
    table = (
        members.groupby(["id", "term", "gene"])
        .change.mean()
        .groupby(["id", "term"])
        .agg(genes="size", mean_change="mean")
    )
    table = table[(table.genes >= MIN_GENES) & (measured.change.std() > 0)]
    table["z"] = (table.mean_change - measured.change.mean()) * np.sqrt(table.genes) / measured.change.std()
    table["p"] = 2 * stats.norm.sf(table.z.abs())
    table["fdr"] = stats.false_discovery_control(table.p)
    return table.reset_index().sort_values(["p", "term"], ignore_index=True)
