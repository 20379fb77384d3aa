"""What a structure says of each residue. Only the backbone and C-beta are seen, so a phosphate gives nothing away."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ml.site.proteins import Protein

CONTACT_ANGSTROMS = 8
BURIAL_ANGSTROMS = 13
DSSP_STATES = "HGIEBTS "
CHAIN_BREAK_ANGSTROMS = 4.5
# A residue is one ball on its C-beta, and the probe is as much wider than water as fills the gaps between such balls.
BALL_AND_PROBE_ANGSTROMS = 5.5
SURFACE_POINTS = 48


class Fold:
    """Its features have a row for each of the `placed` residues: those with coordinates."""

    def __init__(self, protein: Protein) -> None:
        rows = np.frombuffer(protein.structure, "<f4").reshape(-1, 4)
        self.placed = np.flatnonzero(np.isfinite(rows[:, 0]))
        self.length, self.confidence, self.atoms = len(rows), rows[self.placed, 3], KDTree(rows[self.placed, :3])
        backbone = np.frombuffer(protein.backbone, "<f4") if protein.backbone else np.full(len(rows) * 12, np.nan)
        self.backbone = backbone.reshape(-1, 4, 3)[self.placed]  # N, C-alpha, C and O.
        self.proline = np.array(list(protein.sequence))[self.placed] == "P"

    @cached_property
    def pairs(self) -> np.ndarray:
        """[edges, 2]: the chain, and the other residues in contact."""
        touching = self.placed[self.atoms.query_pairs(CONTACT_ANGSTROMS, output_type="ndarray")]
        return np.vstack([chain_pairs(self.length), touching[touching[:, 1] - touching[:, 0] > 1]])

    def contacts(self) -> np.ndarray:
        """A one, pLDDT, and the number of contacts and of residues around."""
        contacts = np.bincount(self.pairs.ravel(), minlength=self.length)[self.placed]
        burial = self.atoms.query_ball_point(self.atoms.data, BURIAL_ANGSTROMS, return_length=True)
        return np.column_stack(
            [np.ones(len(burial)), (self.confidence - 70) / 20, contacts / 5 - 1.5, burial / 15 - 1.5]
        )

    def secondary(self) -> np.ndarray:
        """DSSP's eight states; none where the backbone is incomplete."""
        import mdtraj

        whole = np.flatnonzero(np.isfinite(self.backbone).all(axis=(1, 2)))
        states, topology = np.full(len(self.placed), "?"), mdtraj.Topology()
        steps = np.linalg.norm(np.diff(self.backbone[whole, 1], axis=0, prepend=np.inf), axis=1)
        for at, step in zip(whole, steps):
            if step > CHAIN_BREAK_ANGSTROMS:
                chain = topology.add_chain()
            residue = topology.add_residue("PRO" if self.proline[at] else "ALA", chain)
            for name in "N", "CA", "C", "O":
                topology.add_atom(name, mdtraj.element.get_by_symbol(name[0]), residue)
        if len(whole):
            nanometres = self.backbone[whole].reshape(1, -1, 3) / 10
            states[whole] = mdtraj.compute_dssp(mdtraj.Trajectory(nanometres, topology), simplified=False)[0]
        return states[:, None] == np.array(list(DSSP_STATES))

    def exposure(self) -> np.ndarray:
        """Its accessible share, and the C-alphas in the half spheres towards and away from its side chain."""
        turns = np.arange(SURFACE_POINTS) + 0.5
        height, angle = 1 - 2 * turns / SURFACE_POINTS, np.pi * (1 + 5**0.5) * turns
        sphere = np.column_stack([*(np.sqrt(1 - height**2) * np.stack([np.cos(angle), np.sin(angle)])), height])
        points = self.atoms.data[:, None] + BALL_AND_PROBE_ANGSTROMS * sphere
        free = np.isinf(self.atoms.query(points, distance_upper_bound=0.999 * BALL_AND_PROBE_ANGSTROMS)[0])

        nitrogen, alpha, carbon = np.moveaxis(self.backbone[:, :3], 1, 0)
        alpha = np.where(np.isfinite(alpha), alpha, self.atoms.data)
        # Where C-beta lies, or would in glycine.
        side = np.nan_to_num(0.57 * (2 * alpha - nitrogen - carbon) + 0.58 * np.cross(nitrogen - alpha, carbon - alpha))
        near = KDTree(alpha).query_pairs(BURIAL_ANGSTROMS, output_type="ndarray")
        own, other = np.vstack([near, near[:, ::-1]]).T
        up = ((alpha[other] - alpha[own]) * side[own]).sum(axis=1) > 0
        halves = [np.bincount(own[half], minlength=len(alpha)) / 10 - 1.5 for half in (up, ~up)]
        return np.column_stack([5 * free.mean(axis=1) - 1, *halves])


def chain_pairs(length: int) -> np.ndarray:
    return np.column_stack([np.arange(length - 1), np.arange(1, length)])
