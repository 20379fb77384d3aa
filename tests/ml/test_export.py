import torch
from torch_geometric.data import HeteroData

from cypher import schema


def test_the_saved_export_is_valid_and_holds_the_graph(trained, tmp_path):
    kg, _ = trained
    kg.export(tmp_path / "graph.pt")
    data = HeteroData.from_dict(torch.load(tmp_path / "graph.pt", weights_only=True))
    assert data.validate()
    assert {label: len(x) for label, x in data.x_dict.items()} == kg.status()["report"]["nodes"]
    assert all(x.isfinite().all() for x in data.x_dict.values())
    for edge in (*schema.CONTEXT_EDGES, schema.ASSOCIATION):
        arrow = "-" if edge.source == edge.target else "->"
        stored = kg.query(f"MATCH (a)-[:{edge.type}]{arrow}(b) RETURN a.id, b.id")
        index = data[edge.triple]["edge_label_index" if edge is schema.ASSOCIATION else "edge_index"]
        exported = [(data[edge.source].ids[a], data[edge.target].ids[b]) for a, b in index.T.tolist()]
        assert exported == sorted(set(map(tuple, stored.values)))
    assert data["rev_HAS_SITE"].edge_index.equal(data["HAS_SITE"].edge_index.flip(0))
    assert data[schema.ASSOCIATION.triple].edge_index.numel() == 0
    assert not [name for _, name, _ in data.edge_types if "PREDICTED" in name]


def test_the_same_graph_gives_the_same_file_in_any_home(trained, empty, sources, tmp_path, like):
    (sources / "more.csv").write_text("site\nQ99991_S1\n")
    empty.load(sources)
    different = empty.export().fingerprint
    (sources / "more.csv").unlink()
    empty.load(sources, allow_shrink=True)
    trained[0].export(tmp_path / "first.pt")
    data = like(empty, cache=tmp_path / "cold cache").export(tmp_path / "second.pt")
    assert (tmp_path / "first.pt").read_bytes() == (tmp_path / "second.pt").read_bytes()
    assert different != data.fingerprint == trained[1].record["fingerprint"]
