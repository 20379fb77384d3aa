"""The export as plain tables: all that the models ever see. It needs no torch, so queries and pages can use it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from cypher import bulk, schema
from cypher.connection import Database
from cypher.progress import track
from ml.matrices import as_matrix

EDGES = {edge.type: edge for edge in schema.LOADED_EDGES}
NODE_COLUMNS = {
    "Psite": ["window", "gene", "organism", "canonical_id", "protein", "position"],
    "Protein": ["gene", "organism", "sequence", "structure", "backbone"],
    "Disease": ["tree_numbers"],
}
EDGE_COLUMNS = {
    "ASSOCIATED_WITH": ["pmids", "direction"],
    "PHOSPHORYLATES": ["in_vivo"],
    "HAS_FUNCTION": ["pmids"],
    "REGULATES": ["pmids"],
    "IMPLICATED_IN": ["pmids"],
    "SIMILAR_SITE": ["similarity"],
    "SIMILAR_DISEASE": ["similarity"],
}
ENDS = ["source", "target"]


@dataclass(frozen=True, eq=False)
class Graph:
    nodes: dict[str, pd.DataFrame]  # `id`, `name` and NODE_COLUMNS.
    edges: dict[str, pd.DataFrame]  # `source` and `target` as row numbers in those, and EDGE_COLUMNS.
    synthetic: bool

    @property
    def pairs(self) -> pd.DataFrame:
        """The associations. In a benchmark they also have a `label`, which may be 0."""
        return self.edges["ASSOCIATED_WITH"]

    @property
    def sites(self) -> pd.DataFrame:
        return self.nodes["Psite"]

    @property
    def diseases(self) -> pd.DataFrame:
        return self.nodes["Disease"]

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self.column_hashes).encode()).hexdigest()

    @cached_property
    def column_hashes(self) -> dict[str, str]:
        hashes = {}
        for name, table in (self.nodes | self.edges).items():
            for column, cells in table.items():
                content = cells.to_numpy().tobytes() if cells.dtype.kind in "bif" else repr(cells.tolist()).encode()
                hashes[f"{name}.{column}"] = hashlib.sha256(content).hexdigest()
        return hashes

    def with_edges(self, **edges: pd.DataFrame) -> Self:
        return replace(self, edges=self.edges | {name: table.reset_index(drop=True) for name, table in edges.items()})

    def with_sites(self, sites: list[dict]) -> Self:
        """Add the sites that the graph lacks, each on its protein if that is there."""
        new = pd.DataFrame(sites, columns=self.sites.columns).drop_duplicates("id").astype(object).fillna("")
        new = new[self.rows("Psite", new.id) < 0].infer_objects()
        if new.empty:
            return self
        owners = self.rows("Protein", new.protein)
        edges = pd.DataFrame({"source": owners, "target": len(self.sites) + np.arange(len(new))})[owners >= 0]
        grown = replace(self, nodes=self.nodes | {"Psite": pd.concat([self.sites, new], ignore_index=True)})
        return grown.with_edges(HAS_SITE=pd.concat([self.edges["HAS_SITE"], edges]))

    def rows(self, label: str, ids: Iterable[str]) -> np.ndarray:
        """Each id's row number, or -1."""
        return self._indexes[label].get_indexer(list(ids))

    @cached_property
    def _indexes(self) -> dict[str, pd.Index]:
        return {label: pd.Index(table.id) for label, table in self.nodes.items()}

    def matrix(self, name: str, weight: str | None = None) -> sparse.csr_array:
        """[sources, targets] of an edge type: 1 for each edge, or its `weight`."""
        edge = EDGES[name]
        return as_matrix(self.edges[name], (len(self.nodes[edge.source]), len(self.nodes[edge.target])), weight)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        for name, table in (self.nodes | self.edges).items():
            table.drop(columns="window", errors="ignore").to_parquet(folder / f"{name}.parquet", compression="zstd")

    @classmethod
    def load(cls, folder: Path, synthetic: bool) -> Self:
        """Without the sites' windows."""
        nodes = {node.label: load_nodes(folder, node.label) for node in schema.NODES}
        return cls(nodes, {name: pd.read_parquet(folder / f"{name}.parquet") for name in EDGES}, synthetic)


def load_nodes(folder: Path, label: str) -> pd.DataFrame:
    table = pd.read_parquet(folder / f"{label}.parquet")
    return table.assign(backbone=b"") if label == "Protein" and "backbone" not in table else table  # Format 1.


def read_graph(db: Database) -> Graph:
    """What the loads wrote, sorted, so that the same graph always gives the same tables."""
    state = db.require_complete()
    nodes = {
        node.label: bulk.read_nodes(db, node.label, ["name", *NODE_COLUMNS.get(node.label, [])])
        for node in track(schema.NODES, "nodes")
    }
    rows = {label: pd.Index(table.pop("handle")) for label, table in nodes.items()}
    for table in nodes["Psite"], nodes["Protein"]:
        for name in {"gene", "organism", "canonical_id", "sequence", "structure", "backbone"} & set(table):
            table[name] = table[name].astype(object).fillna(b"" if name in ("structure", "backbone") else "")
    edges = {}
    for edge in track(schema.LOADED_EDGES, "edges"):
        columns = {name: f"coalesce(r.{name}, [])" for name in EDGE_COLUMNS.get(edge.type, [])}
        table = bulk.read_edges(db, edge, **columns)
        table["source"] = rows[edge.source].get_indexer(table.source)
        table["target"] = rows[edge.target].get_indexer(table.target)
        table = table[(table.source >= 0) & (table.target >= 0)]
        if edge.source == edge.target and edge in schema.CONTEXT_EDGES:
            table = pd.concat([table, table.assign(source=table.target, target=table.source)])
        first = np.unique(table.source.to_numpy() << 32 | table.target.to_numpy(), return_index=True)[1]
        edges[edge.type] = table.iloc[first].reset_index(drop=True)
    return Graph(nodes, edges, state["synthetic"])
