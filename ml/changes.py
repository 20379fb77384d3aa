"""How one run's predictions differ from an earlier one's."""

import numpy as np
import pandas as pd

from ml.association.known import merged
from ml.association.mesh import generic_terms
from ml.graph import Graph
from ml.runs import Run

ENDS = ["site", "disease"]


def compare_runs(old: Run, new: Run) -> pd.DataFrame:
    """Each pair that was `gained`, `lost` or `confirmed`: predicted by the old run, and curated since."""
    return _compare(_predicted(old), _predicted(new), [_graph(old), _graph(new)])


def summarise_changes(old: Run, new: Run) -> dict[str, int]:
    """The counts of `compare_runs`, and the old run's track record on the pairs that have been curated since."""
    graphs = before, now = _graph(old), _graph(new)
    predicted = _predicted(old)
    counts = _compare(predicted, _predicted(new), list(graphs)).change.value_counts()
    added = _curated(now).difference(_curated(before))
    listed = predicted.dropna(subset="rank_for_site").set_index(ENDS).index
    # The trivial baseline: as many of the commonest diseases, for the same sites.
    common = before.pairs.target[~generic_terms(before)[before.pairs.target]].value_counts()
    common = before.diseases.id[common.index[: old.settings.top_per_site]]
    return {kind: int(counts.get(kind, 0)) for kind in ("gained", "lost", "confirmed")} | {
        "newly_curated": len(added),
        "in_top_diseases": int(added.isin(listed).sum()),
        "in_commonest_diseases": int(
            np.sum(added.isin(predicted.site.unique(), "site") & added.isin(common, "disease"))
        ),
    }


def _graph(run: Run) -> Graph:
    return merged(Graph.load(run.graph_folder, run.record["synthetic"]))


def _curated(graph: Graph) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays(
        [graph.sites.id[graph.pairs.source], graph.diseases.id[graph.pairs.target]], names=ENDS
    )


def _predicted(run: Run) -> pd.DataFrame:
    return pd.read_parquet(run.predictions(run.settings.model), columns=[*ENDS, "score", "rank_for_site"])


def _compare(before: pd.DataFrame, now: pd.DataFrame, graphs: list[Graph]) -> pd.DataFrame:
    pairs = before.merge(now, "outer", ENDS, suffixes=("_old", ""), indicator=True).query("_merge != 'both'")
    lost = np.where(pairs.set_index(ENDS).index.isin(_curated(graphs[1])), "confirmed", "lost")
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
