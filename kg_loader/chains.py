"""The chains of a PDB or mmCIF file, laid onto sequences by alignment: a file's own numbering is never trusted."""

from dataclasses import dataclass

import gemmi
import numpy as np
from Bio.Align import PairwiseAligner

from kg_loader.report import Skip

SEED = 10
MIN_IDENTITY = 0.9
BACKBONE = ("N", "CA", "C", "O")
WIDTH = 4 + 3 * len(BACKBONE)
_ALIGNER = PairwiseAligner(
    mode="global", match_score=2, mismatch_score=-2, open_gap_score=-6, extend_gap_score=-0.05, end_gap_score=0
)


@dataclass
class Chain:
    sequence: str  # Of the residues that have coordinates.
    atoms: np.ndarray  # [residues, WIDTH]: C-beta x, y, z, pLDDT, and x, y, z of each of BACKBONE.

    @property
    def seeds(self) -> list[str]:
        """A few stretches, one of which any protein that the chain fits will have."""
        last = len(self.sequence) - SEED
        return [self.sequence[start : start + SEED] for start in range(0, last + 1, max(1, last // 7))]

    def on(self, sequence: str) -> np.ndarray | None:
        """[residues, WIDTH] with NaN where the chain has nothing, or None if it is not this protein."""
        if sequence == self.sequence:
            return self.atoms
        if not any(seed in sequence for seed in self.seeds):
            return None
        there, here = _ALIGNER.align(sequence, self.sequence)[0].indices
        same = [(a, b) for a, b in zip(there, here) if min(a, b) >= 0 and sequence[a] == self.sequence[b]]
        if len(same) < MIN_IDENTITY * len(self.sequence):
            return None
        placed = np.full((len(sequence), WIDTH), np.nan, "<f4")
        placed[[a for a, _ in same]] = self.atoms[[b for _, b in same]]
        return placed


def resolved(placed: np.ndarray | None) -> int:
    return 0 if placed is None else int(np.isfinite(placed[:, 0]).sum())


def packed(placed: np.ndarray | None) -> tuple[bytes | None, bytes | None]:
    """A protein's `structure` and `backbone`, as the schema has them."""
    return (None, None) if placed is None else (placed[:, :4].tobytes(), placed[:, 4:].tobytes())


def read_chains(text: str) -> list[Chain]:
    """Those of the first model."""
    try:
        structure = gemmi.read_structure_string(text, format=gemmi.CoorFormat.Detect)
        structure.setup_entities()
        polymers = [list(chain.get_polymer().first_conformer()) for chain in structure[0]]
    except (ValueError, RuntimeError, IndexError) as error:
        raise Skip("not readable as PDB or mmCIF") from error
    # An experiment's B-factors are no confidence; what it resolved counts as certain.
    certain = structure.resolution > 0 or "_exptl.method" in structure.info
    chains = []
    for polymer in polymers:
        found = [
            (residue, atom)
            for residue in polymer
            if (atom := residue.find_atom("CB", "*") or residue.find_atom("CA", "*"))
        ]
        # A modified residue's code is its parent's in lower case, so SEP reads as S, and its phosphate is never seen.
        letters = "".join(gemmi.find_tabulated_residue(residue.name).one_letter_code for residue, _ in found)
        atoms = [(*atom.pos.tolist(), 100 if certain else atom.b_iso, *_backbone(residue)) for residue, atom in found]
        if len(found) >= SEED:
            chains.append(Chain(letters.upper().replace(" ", "X"), np.array(atoms, "<f4")))
    return chains


def _backbone(residue: gemmi.Residue) -> list[float]:
    atoms = (residue.find_atom(name, "*") for name in BACKBONE)
    return [value for atom in atoms for value in (atom.pos.tolist() if atom else [np.nan] * 3)]
