"""A run's site scores: which proteins get them, and what an earlier run's model and scores are still good for."""

from collections.abc import Container

import pandas as pd

from cypher.schema import HUMAN
from ml.device import choose_device
from ml.graph import Graph
from ml.runs import Run
from ml.settings import TrainingSettings
from ml.site.proteins import Protein, proteins_of, residue_table
from ml.site.scoring import SiteScorer

TOLERATED_DRIFT = 0.05


def training_labels(train: list[Protein]) -> pd.DataFrame:
    """A row for each known site, and one at position 0 for each protein."""
    rows = [(each.id, digest, at) for each in train for digest in [each.digest] for at in (0, *sorted(each.sites))]
    return pd.DataFrame(rows, columns=["protein", "digest", "position"])


def still_fits(donor: Run, labels: pd.DataFrame, settings: TrainingSettings) -> bool:
    """Whether training on `labels` would be nearly the training that the donor's model had."""
    theirs = donor.settings
    if not donor.site_labels.exists() or (theirs.graphphos, theirs.seed) != (settings.graphphos, settings.seed):
        return False
    both = labels.merge(pd.read_parquet(donor.site_labels), "outer", indicator=True)
    return bool((both._merge != "both").mean() <= TOLERATED_DRIFT)


def trained_on(run: Run) -> set[str]:
    if run.site_labels.exists():
        return set(pd.read_parquet(run.site_labels).protein)
    return set(pd.read_parquet(run.predictions("graphphos")).query("seen_in_training").protein)  # Format 1.


def score_proteins(
    scorer: SiteScorer, graph: Graph, settings: TrainingSettings, seen: Container[str], donor: Run | None = None
) -> pd.DataFrame:
    """Every S, T and Y of the proteins with a curated disease site, or of all. `donor` has the same model."""
    everything = (
        choose_device(settings.device).type == "cuda" if settings.all_proteins is None else settings.all_proteins
    )
    entries = set(graph.sites.protein[graph.pairs.source].str.replace("-.*", "", regex=True))
    chosen = [each for each in proteins_of(graph) if each.id in entries or (everything and each.organism == HUMAN)]
    table = residue_table(chosen).drop(columns="known").assign(score=float("nan"))
    if donor and not scorer.library:  # A PSSM depends on the other sequences too.
        before = {each.id: each.digest for each in proteins_of(Graph.load(donor.graph_folder, graph.synthetic))}
        same = [each.id for each in chosen if before.get(each.id) == each.digest]
        earlier = pd.read_parquet(donor.predictions("graphphos"), columns=["protein", "position", "score"])
        table = table.drop(columns="score").merge(earlier[earlier.protein.isin(same)], "left")
    missing = set(table.protein[table.score.isna()].unique())
    table.loc[table.score.isna(), "score"] = scorer.scores([each for each in chosen if each.id in missing])
    table["structure_used"] = table.protein.isin([each.id for each in chosen if scorer.uses_structure(each)])
    table["seen_in_training"] = table.protein.isin([each.id for each in chosen if each.id in seen])
    return table
