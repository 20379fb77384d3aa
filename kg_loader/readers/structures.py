"""PDB and mmCIF models, matched to proteins by sequence."""

import gemmi
import numpy as np

from kg_loader.facts import Facts
from kg_loader.files import Row
from kg_loader.readers.layout import Layout
from kg_loader.report import Skip

FILE_NAME = r"\.(pdb|ent|cif|mmcif)(\.gz)?$"


def read_model(row: Row, facts: Facts) -> None:
    try:
        structure = gemmi.read_structure_string(row["text"], format=gemmi.CoorFormat.Detect)
        structure.setup_entities()
        chains = [chain.get_polymer().first_conformer() for chain in structure[0]]
    except (ValueError, RuntimeError, IndexError) as error:
        raise Skip("not readable as PDB or mmCIF") from error
    matched = False
    for chain in map(list, chains):
        # A modified residue's code is its parent's in lower case, so SEP reads as S.
        sequence = "".join(gemmi.find_tabulated_residue(residue.name).one_letter_code for residue in chain).upper()
        proteins = facts.proteome.by_sequence.get(sequence, [])
        atoms = [residue.find_atom("CB", "*") or residue.find_atom("CA", "*") for residue in chain]
        if proteins and all(atoms):
            matched = True
            # An experiment's B-factors are no confidence; what it resolved counts as certain.
            certain = structure.resolution > 0 or "_exptl.method" in structure.info
            table = [(*atom.pos.tolist(), 100 if certain else atom.b_iso) for atom in atoms]
            for protein in proteins:
                protein.structure = np.array(table, dtype="<f4").tobytes()
    if not matched:
        raise Skip("no chain has the whole sequence of a loaded protein")


LAYOUT = Layout("structure", ("text",), read_model, FILE_NAME, "sites are scored from sequence alone")
