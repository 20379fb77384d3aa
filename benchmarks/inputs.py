"""What the benchmark asks of a loaded graph: its hubs, which have the longest answers, and tables drawn at random."""

import random

import pandas as pd

from ml.graph import load_nodes
from ml.runs import last_published

HUBS = {
    "disease": "(n:Disease)<-[:ASSOCIATED_WITH]-()",
    "site": "(n:Psite {organism: 'human'})-[:ASSOCIATED_WITH]->()",
    "protein": "(n:Protein {organism: 'human'})-[:HAS_SITE]->()-[:ASSOCIATED_WITH]->() WHERE NOT n.id CONTAINS '-'",
    "kinase": "(n:Kinase)-[:PHOSPHORYLATES]->()",
}
TABLE_ROWS = {"few": 200, "many": 50_000}
OTHER_COLUMNS = 30
SCANNED = 20


def hubs(kg):
    """`other` is a second disease, `predicted` one published for the site, and `rare` one that is not."""
    busiest = "MATCH {} RETURN n.id AS id, count(*) AS edges ORDER BY edges DESC, id LIMIT 2"
    found = {kind: kg.query(busiest.format(pattern)).id for kind, pattern in HUBS.items()}
    ids = {kind: each[0] for kind, each in found.items()} | {"other": found["disease"][1]}
    predicted = kg.query("top-diseases-all", site=ids["site"]).disease
    unlinked = "MATCH (s:Psite {id: $site}), (d:Disease) WHERE NOT EXISTS { (s)--(d) } RETURN min(d.id) AS id"
    return ids | {"predicted": predicted[0], "rare": kg.query(unlinked, site=ids["site"]).id[0]}


def write_inputs(kg, folder, seed):
    """MaxQuant-like tables, half of whose rows are known sites; a FASTA file; and pairs to train on and to score."""
    rng, graph = random.Random(seed), last_published(kg.settings.home / "runs").graph_folder
    human = load_nodes(graph, "Protein").query("organism == 'human' and sequence != ''").set_index("id").sequence
    known, sequences = load_nodes(graph, "Psite").query("protein in @human.index"), human.to_dict()

    def row(protein, position):
        window = ("_" * 15 + sequences[protein] + "_" * 15)[position - 1 : position + 30]
        cells = {"Protein": protein, "Position": position, "Amino acid": window[15], "Sequence window": window}
        cells |= {"p": rng.random() ** 2, "log2FC": rng.gauss()}
        return cells | {f"Intensity {n}": rng.randrange(10**8) for n in range(OTHER_COLUMNS)}

    for name, size in TABLE_ROWS.items():
        places = known.sample(size, replace=size > len(known), random_state=seed)[["protein", "position"]].to_numpy()
        for place in places[::2]:
            place[1] = rng.choice([at for at, letter in enumerate(sequences[place[0]], 1) if letter in "STY"])
        pd.DataFrame(row(*place) for place in places).to_csv(folder / f"{name}.txt", sep="\t", index=False)
    # Reversed, so that no run has cached them.
    chosen = human.sample(SCANNED, random_state=seed)
    (folder / "proteins.fasta").write_text("".join(f">p{n}\n{text[::-1]}\n" for n, text in enumerate(chosen)))
    pairs = kg.query("MATCH (s)-[:ASSOCIATED_WITH]->(d) RETURN s.id AS site, d.id AS disease")
    asked = pairs.sample(frac=0.1, random_state=seed)
    asked.to_csv(folder / "pairs.csv", index=False)
    pairs.drop(asked.index).to_csv(folder / "train.csv", index=False)
