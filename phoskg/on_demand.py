"""Scores and reasons for the pairs that a run did not publish, from its folder."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from cypher.errors import PhosKGError
from ml.association.evidence import Backdrop, Evidence
from ml.association.predictor import Predictor
from ml.association.ranker import Ranker, load_ranker
from ml.association.ranking import describe, rank_associations
from ml.association.reasons import strongest_paths
from ml.graph import Graph
from ml.runs import Run

NO_PATH = "No path adds to the score, which rests on how often the site and the disease are reported"
REASONS = 5


@lru_cache(1)
def _predictor(folder: Path) -> Predictor:
    run = Run.open(folder)
    if run.settings.model != "ranker":
        raise PhosKGError(
            f"Run {run.id} is of {run.settings.model}, which gives no reasons and only its published pairs."
        )
    return load_ranker(Graph.load(run.graph_folder, run.record["synthetic"]), run.weights("ranker"))


class OnDemand:
    def __init__(self, run: Run, sites: list[dict]) -> None:
        """`sites` are node properties; those that the run never saw are added to its graph."""
        self.run, known = run, _predictor(run.folder)
        assert isinstance(known.scorer, Ranker)
        self.predictor, self.ranker = known, known.scorer
        if (graph := known.graph.with_sites(sites)) is not known.graph:
            self.ranker = Ranker([Evidence(graph, Backdrop(graph))], known.scorer.weights)
            self.predictor = Predictor(graph, self.ranker, known.calibration)
        self.graph, self.sites = graph, graph.rows("Psite", (site["id"] for site in sites))

    def top_diseases(self, count: int, everything: bool = False, diseases: int | None = None) -> pd.DataFrame:
        """As the named query, with `site` added. Another species' site gets its human twin's."""
        twins = self.predictor.twin[self.sites]
        table = rank_associations(self.predictor, np.unique(twins), count, 0, diseases)
        asked = pd.DataFrame(
            {"asked": self.graph.sites.id.array.take(self.sites), "site": self.graph.sites.id.array.take(twins)}
        )
        table = asked.merge(table if everything else table[~table.generic & ~table.restates])
        return table.assign(
            site=table.asked,
            rank=table.rank_for_site,
            name=table.disease.map(self.graph.diseases.set_index("id").name),
            reason=[next(iter(reasons), None) for reasons in table.reasons],
            run_id=self.run.id,
        ).sort_values(["site", "rank", "score"], ascending=[True, True, False])

    def explain(self, disease: str) -> pd.DataFrame:
        """As the named query, with the nodes that each path passes."""
        sites, diseases = self.predictor.twin[self.sites], self.graph.rows("Disease", [disease])
        if diseases[0] < 0:
            raise PhosKGError(f"{disease} came into the graph after run {self.run.id} was trained. Train again.")
        pair = describe(self.predictor, sites, diseases, self.predictor(sites, diseases)[0], reasons=False)
        paths = strongest_paths(self.predictor, self.ranker, sites, diseases, REASONS)
        if paths.empty:
            paths = paths.reindex([0]).assign(reason=NO_PATH, strength=1.0, pmids="")
        return paths.assign(
            reason=paths.reason.astype("str"),
            strength=paths.strength.round(2),
            pmids=[papers.split(";") if papers else [] for papers in paths.pmids],
            **pair.iloc[0][["score", "specificity", "rests_on"]],
            run_id=self.run.id,
        )
