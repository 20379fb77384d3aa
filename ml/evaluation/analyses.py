"""What `dual-view` has learnt, and any model's case studies: the analyses of the CDVGL-PDA paper."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from cypher.progress import stage
from ml.association.baselines import disease_count
from ml.association.context import ENDS, Context, neighbourhood
from ml.association.disease_map import disease_map
from ml.association.dual_view_training import DualViewScorer
from ml.association.folds import hold_out
from ml.association.known import known_matrix, merged
from ml.association.layers import Layer
from ml.association.models import fit_predictor, fit_scorer
from ml.encoders import TextEncoder
from ml.graph import Graph
from ml.settings import TrainingSettings

PAPERS_SITE = "P29317_S897"
PAPERS_DISEASES = ("MESH:D000544", "MESH:D015179")
TOP = 10


def analyse(graph: Graph, models: list[str], settings: TrainingSettings, encode: TextEncoder) -> dict[str, Any]:
    graph = merged(graph)
    with stage("Analysing dual-view"):
        scorer = fit_predictor("dual-view", graph, settings, encode).scorer
        assert isinstance(scorer, DualViewScorer)
        found = _inside(scorer)
    counts = known_matrix(graph).sum(axis=0)
    named = [row for row in graph.rows("Disease", PAPERS_DISEASES) if row >= 0 and counts[row]]
    found["case_studies"] = [
        _case_study(graph, disease, model, settings, encode)
        for disease in named or np.argsort(-counts)[:2]
        for model in dict.fromkeys(["dual-view", *models])
    ]
    return found


@torch.no_grad()
def _inside(scorer: DualViewScorer) -> dict[str, Any]:
    graph, network = scorer.graph, scorer.network.eval()
    sites = np.union1d(scorer.sites, graph.rows("Psite", [PAPERS_SITE]).clip(0))
    context = scorer.context(sites, scorer.diseases)
    views = network(context)
    found: dict[str, Any] = {}
    found["view_weights"] = {
        label: dict(zip(network.views, network.view_weights(views[label]).mean((1, 2)).tolist())) for label in ENDS
    }
    if "hgt" in network.views:
        found["relation_importance"] = [
            {
                "layer": depth,
                "into": label,
                "relation": relation,
                "attention": float(weight / len(context.inputs[label])),
            }
            for depth, layer in enumerate(network.views["hgt"], 1)
            for label in ENDS
            for relation, weight in _attention(layer, label, context).groupby("relation").attention.sum().items()
        ]
    if "rgat" in network.views:
        edges = _attention(network.views["rgat"][0], "Psite", context)
        wanted = np.flatnonzero(sites == graph.rows("Psite", [PAPERS_SITE])[0])
        at = wanted[0] if len(wanted) else edges.target.mode()[0]
        rows = neighbourhood(scorer.data, torch.tensor(sites), torch.tensor(scorer.diseases))
        found["site_attention"] = {
            "site": graph.sites.name[sites[at]],
            "neighbours": [
                {
                    "relation": e.relation,
                    "node": graph.nodes[e.label].name[int(rows[e.label][e.sender])],
                    "attention": e.attention,
                }
                for e in edges[edges.target == at].nlargest(2 * TOP, "attention").itertuples()
            ],
        }
    vectors = torch.nn.functional.normalize(network.fuse(views["Disease"])).cpu().numpy()
    above = np.triu_indices(len(vectors), 1)
    mesh = graph.matrix("SIMILAR_DISEASE", "similarity")[scorer.diseases][:, scorer.diseases].toarray()[above]
    names = scorer.data["Disease"].x[scorer.diseases].numpy()
    if 0 < np.count_nonzero(mesh) < len(mesh):
        found["mesh_agreement"] = {
            title: {"Spearman": float(spearmanr(alike, mesh).statistic), "AUC": float(roc_auc_score(mesh > 0, alike))}
            for title, each in {"dual-view's embeddings": vectors, "the names' vectors alone": names}.items()
            for alike in [(each @ each.T)[above]]
        }
    return found | {"map": disease_map(graph, scorer.diseases, vectors)}


def _attention(layer: Layer, label: str, context: Context) -> pd.DataFrame:
    """Each edge into `label` with its attention, averaged over the heads."""
    inbox = context.inbox(label, layer.heads)
    senders = pd.concat(
        [
            pd.DataFrame({"label": relation[0], "relation": relation[1], "sender": rows.cpu()})
            for relation, rows in inbox.senders.items()
        ],
        ignore_index=True,
    )
    entries = {
        "target": inbox.row // layer.heads,
        "column": inbox.column // layer.heads,
        "attention": layer.attention[label],
    }
    edges = pd.DataFrame({name: cells.cpu() for name, cells in entries.items()}).groupby(["target", "column"]).mean()
    return edges.reset_index().join(senders, on="column")


def _case_study(
    graph: Graph, disease: int, model: str, settings: TrainingSettings, encode: TextEncoder
) -> dict[str, Any]:
    """Train without the disease's pairs, then rank the sites that have any disease for it."""
    fold, sites = hold_out(graph, (graph.pairs.target == disease).to_numpy()), np.unique(graph.pairs.source)
    with stage(f"Case study of {graph.diseases.name[disease]}, {model}"):
        scorers = fit_scorer(model, fold.train, settings, encode), disease_count(fold.train)
    top, famous = (sites[np.argsort(-scorer(sites, np.array([disease]))[:, 0])[:TOP]] for scorer in scorers)
    return {
        "disease": graph.diseases.name[disease],
        "model": model,
        "top": [{"site": graph.sites.name[site], "curated": site in fold.test.source.to_numpy()} for site in top],
        "curated_of_most_studied": int(np.isin(famous, fold.test.source).sum()),
    }
