"""PDB and mmCIF models, matched to proteins by sequence."""

from kg_loader.chains import read_chains, resolved
from kg_loader.facts import Facts
from kg_loader.files import Row
from kg_loader.readers.layout import Layout
from kg_loader.report import Skip

FILE_NAME = r"\.(pdb|ent|cif|mmcif)(\.gz)?$"


def read_model(row: Row, facts: Facts) -> None:
    """A protein keeps the chain that resolves most of it."""
    matched = False
    for chain in read_chains(row["text"]):
        proteins = facts.proteome.by_sequence.get(chain.sequence) or facts.proteome.proteins.values()
        placements = [(protein, placed) for protein in proteins if (placed := chain.on(protein.sequence)) is not None]
        # Not its paralogues, which fit nearly as well.
        most = max((resolved(placed) for _, placed in placements), default=0)
        for protein, placed in placements:
            matched = True
            if resolved(placed) == most > resolved(protein.structure):
                protein.structure = placed
    if not matched:
        raise Skip("no chain fits the sequence of a loaded protein")


LAYOUT = Layout("structure", ("text",), read_model, FILE_NAME, "sites are scored from sequence alone")
