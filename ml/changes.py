"""How one run's predictions differ from an earlier one's."""

import pandas as pd

from ml.graph import Graph
from ml.runs import Run


def compare_runs(old: Run, new: Run) -> pd.DataFrame:
    """Each pair that was `gained`, `lost` or `confirmed`: predicted by the old run, and curated since."""
    graphs = [Graph.load(run.graph_folder, run.record["synthetic"]) for run in (old, new)]
    before, now = (
        pd.read_parquet(run.predictions(run.settings.model), columns=["site", "disease", "score"]) for run in (old, new)
    )
    pairs = before.merge(now, "outer", ["site", "disease"], suffixes=("_old", ""), indicator=True).query(
        "_merge != 'both'"
    )
    graph = graphs[1]
    curated = set(zip(graph.sites.id[graph.pairs.source], graph.diseases.id[graph.pairs.target]))
    lost = ["confirmed" if pair in curated else "lost" for pair in zip(pairs.site, pairs.disease)]
    names = pd.concat([table.set_index("id").name for each in graphs for table in (each.sites, each.diseases)])
    names = names[~names.index.duplicated(keep="last")]
    changes = {
        "change": pd.Series(lost, pairs.index, "str").mask(pairs._merge == "right_only", "gained"),
        "site": pairs.site,
        "site_name": pairs.site.map(names),
        "disease": pairs.disease,
        "disease_name": pairs.disease.map(names),
        "score": pairs.score.fillna(pairs.score_old),
    }
    return pd.DataFrame(changes).sort_values(["change", "score"], ascending=[True, False], ignore_index=True)
