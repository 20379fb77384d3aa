"""The graph as a PyG `HeteroData`: all that the models ever see."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch_geometric.data import HeteroData

from cypher import bulk, schema
from cypher.connection import Database
from cypher.progress import track
from ml.encoders import TextEncoder
from ml.residues import blosum62, tokens

FLANK = 5
PROPERTIES = {
    "Psite": ["window", "gene", "organism", "canonical_id"],
    "Protein": ["gene", "organism", "sequence", "structure"],
}


def read_graph(db: Database) -> tuple[dict[str, pd.DataFrame], dict[schema.Edge, np.ndarray]]:
    """What the loads wrote: node tables sorted by id, and sorted edges [2, n] as row numbers in those."""
    nodes = {
        node.label: bulk.read_nodes(db, node.label, ["name", *PROPERTIES.get(node.label, [])])
        for node in track(schema.NODES, "nodes")
    }
    rows = {label: pd.Index(table.pop("handle")) for label, table in nodes.items()}
    edges = {}
    for edge in track(schema.LOADED_EDGES, "edges"):
        ends = bulk.read_edges(db, edge)
        index = np.stack([rows[edge.source].get_indexer(ends.source), rows[edge.target].get_indexer(ends.target)])
        edges[edge] = index[:, (index >= 0).all(axis=0)]
        if edge.source == edge.target and edge is not schema.ORTHOLOG:
            edges[edge] = np.hstack([edges[edge], edges[edge][::-1]])
        keys = np.unique(edges[edge][0] << 32 | edges[edge][1])
        edges[edge] = np.stack([keys >> 32, keys & 0xFFFFFFFF])
    return nodes, edges


def export(db: Database, encode: TextEncoder) -> HeteroData:
    state = db.require_complete()
    nodes, edges = read_graph(db)
    data = HeteroData()
    fingerprint = hashlib.sha256()
    for label, table in nodes.items():
        store = data[label]
        store.ids, store.names = table.id.tolist(), table.name.tolist()
        for name in PROPERTIES.get(label, []):
            store[name] = table[name].astype(object).where(table[name].notna(), "").tolist()
        fingerprint.update(repr(list(store.items())).encode())
        if label != "Psite":
            store.x = encode(store.names, f"{label} names")
    _add_site_features(data)
    _pack_structures(data)

    for edge, index in edges.items():
        fingerprint.update(edge.type.encode() + index.tobytes())
        pairs = torch.from_numpy(index)
        if edge is schema.ASSOCIATION:
            # Labels, never edges: a model that passes messages over `edge_index_dict` cannot see them.
            data[edge.triple].edge_index, data[edge.triple].edge_label_index = pairs[:, :0].clone(), pairs
        elif edge is schema.ORTHOLOG:
            data.orthologs = pairs
        else:
            data[edge.triple].edge_index = pairs
            if edge.source != edge.target:
                data[edge.target, f"rev_{edge.type}", edge.source].edge_index = pairs.flip(0)
    data.fingerprint, data.synthetic, data.text_encoder = fingerprint.hexdigest(), state["synthetic"], encode.name
    data.validate()
    return data


def save_export(data: HeteroData, path: Path) -> None:
    pending = path.with_name(f".{path.name}.tmp")
    with pending.open("wb") as stream:
        torch.save(data.to_dict(), stream)
    pending.replace(path)


def _add_site_features(data: HeteroData) -> None:
    sites, centre = data["Psite"], schema.WINDOW_RADIUS
    sites.window = tokens("".join(sites.window)).view(-1, 2 * centre + 1)
    sites.x = blosum62()[sites.window[:, centre - FLANK : centre + FLANK + 1].long()].flatten(1)


def _pack_structures(data: HeteroData) -> None:
    """Protein i has the rows `structure[structure_ptr[i]:structure_ptr[i + 1]]`: x, y, z and pLDDT."""
    proteins = data["Protein"]
    proteins.structure_ptr = torch.tensor([0, *(len(packed) // 16 for packed in proteins.structure)]).cumsum(0)
    proteins.structure = torch.tensor(np.frombuffer(b"".join(filter(None, proteins.structure)), "<f4")).view(-1, 4)
