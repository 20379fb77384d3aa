"""The one resolver: from a site as someone wrote it to the site, or to the reason why not."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from cypher.schema import HUMAN
from kg_loader.matching import Flank, parse_flank, place_flank, shared_position
from kg_loader.proteome import Protein, Proteome, common_name, entry_of
from kg_loader.report import Skip

# UniProt's own pattern, then RefSeq, Ensembl and GenBank proteins.
ACCESSION = re.compile(
    r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})(-\d+)?|[NXY]P_\d+|ENS[A-Z]*P\d+|[A-Z]{3}\d{5,7}"
)
AS_WRITTEN = "site as written"
UNVERIFIED = "site not verified: no sequence loaded"
MISMATCH = "residue or flank disagrees with the sequence"
AMBIGUOUS = "site fits several places"


class Site(NamedTuple):
    protein: str
    position: int
    residue: str

    @property
    def id(self) -> str:
        return f"{self.protein}_{self.residue}{self.position}"

    @classmethod
    def of(cls, id: str) -> "Site":
        protein, _, place = id.rpartition("_")
        return cls(protein, int(place[1:]), place[0])


@dataclass(frozen=True)
class Mention:
    """What a source says of a site. An accession or a gene, and a position, are enough."""

    position: int
    residue: str = ""
    accession: str = ""
    gene: str = ""
    flank: str = ""
    organism: str = ""


class Resolved(NamedTuple):
    site: Site  # Its identity: on the canonical sequence, if it is there.
    placed: Site  # The same residue on the sequence that the source numbers by.
    written: Site
    how: str


def clean_accession(cell: str) -> str:
    """`sp|P10636-8|TAU_HUMAN`, `Q16613_VAR_A129T` and `BAA34185.2` without their trimmings."""
    parts = cell.upper().split("|")
    return re.sub(r"_VAR_.*|_OBS$|\.\d+$", "", parts[1] if len(parts) > 1 else parts[0])


class SiteResolver:
    """Resolve mentions that have flanks first: they show how a source's numbering differs from the sequences'."""

    def __init__(self, proteome: Proteome) -> None:
        self.proteome = proteome
        self._placed_by_flank: dict[Site, set[Site]] = defaultdict(set)
        self._shifts: dict[str, set[int]] = defaultdict(set)
        self._canonical: dict[Site, Site] = {}

    def remember(self, written: Site, site: Site) -> None:
        """A numbering that a load has established."""
        protein = self.proteome.proteins.get(written.protein)
        fits = protein and _at(protein, written.position, written.residue)
        same = fits and self._on_canonical(written) == self._on_canonical(site)
        self._placed_by_flank[written].add(written if same else site)

    def mention(self, name: str, position: int, residue: str, gene: str = "", **rest: str) -> Mention:
        """For a `name` that may be an accession or a gene symbol."""
        accession = clean_accession(name)
        is_symbol = self.proteome.of_gene(name, HUMAN) or not ACCESSION.fullmatch(accession)
        if is_symbol and not self.proteome.by_entry.get(entry_of(accession)):
            gene, name = gene or name, ""
        return Mention(position, residue, name, gene, **rest)

    def resolve(self, mention: Mention) -> Resolved:
        """Raises `Skip` with the reason if the site cannot be established."""
        flank = parse_flank(mention.flank)
        if mention.flank and not flank:
            raise Skip("flank is not a window centred on the site")
        centre = flank.text[flank.position - 1] if flank else ""
        written = Site(clean_accession(mention.accession), mention.position, mention.residue.upper() or centre)
        if written.residue not in ("S", "T", "Y", ""):
            raise Skip("not on S, T or Y")
        if centre and centre != written.residue:
            raise Skip("flank is not centred on the stated residue")
        organism = common_name(mention.organism)
        protein = self.proteome.proteins.get(written.protein)
        if protein and organism and protein.organism not in ("", organism):
            raise Skip("accession is another species'")

        if flank:
            placed = self._by_flank(written, flank, protein, mention.gene, organism or HUMAN)
            self._learn(written, placed)
        elif written.protein:
            placed = self._by_number(written, protein)
        else:
            placed = self._by_gene(written, mention.gene, organism or HUMAN)
        written = Site(written.protein or placed.protein, written.position, placed.residue)
        return Resolved(self._on_canonical(placed), placed, written, self._how(written, placed))

    def _learn(self, written: Site, placed: Site) -> None:
        self._placed_by_flank[written].add(placed)
        if placed.protein == written.protein:
            self._shifts[written.protein].add(placed.position - written.position)

    def _by_flank(self, written: Site, flank: Flank, protein: Protein | None, gene: str, organism: str) -> Site:
        of_gene = self.proteome.of_gene(gene, organism)
        own = [protein] if protein else [] if written.protein else of_gene
        found = [
            Site(each.accession, position, written.residue)
            for each in own
            for position in place_flank(flank, each.sequence, written.position)
        ]
        if found:
            return _only([site for site in found if site.position == written.position] or found)
        # The entry's other isoforms, canonical first; the gene stands in for an accession that is not loaded.
        entries = [entry_of(written.protein)]
        if entries[0] not in self.proteome.by_entry:
            entries = [each.accession for each in of_gene]
        found = [site for entry in entries if (site := self._in_entry(entry, flank, written.residue))]
        if found:
            return _only(found)
        if own:
            raise Skip(MISMATCH)
        return _unverified(written)

    def _in_entry(self, entry: str, flank: Flank, residue: str) -> Site | None:
        for isoform in sorted(self.proteome.by_entry[entry], key=lambda each: each.accession):
            if position := shared_position(flank, isoform.sequence):
                return Site(isoform.accession, position, residue)
        return None

    def _by_number(self, written: Site, protein: Protein | None) -> Site:
        found = set(self._placed_by_flank.get(written, ()))
        if not protein:
            return _only(list(found)) if found else _unverified(written)
        found |= _at(protein, written.position, written.residue)
        if not found and written.residue:
            # A residue nearby proves nothing, unless this protein is known to be numbered with that shift.
            shifts = self._shifts.get(protein.accession) or ({1} if re.match(r"Histone H\d", protein.name) else set())
            if len(shifts) == 1:
                found = _at(protein, written.position + min(shifts), written.residue)
        return _only(list(found))

    def _by_gene(self, written: Site, gene: str, organism: str) -> Site:
        entries = self.proteome.of_gene(gene, organism)
        if not entries:
            raise Skip("gene not among the loaded proteins" if gene else "no accession or gene")
        if len({entry.gene for entry in entries}) > 1:
            raise Skip("old gene symbol fits several genes")
        found: set[Site] = set()
        for entry in entries:
            found |= _at(entry, written.position, written.residue)
            # `MAPT T217` means the isoform that the literature numbers by.
            for isoform in self.proteome.by_entry[entry.accession]:
                found |= self._placed_by_flank.get(written._replace(protein=isoform.accession), set())
        if not found and len(entries) == 1:
            return self._by_number(written._replace(protein=entries[0].accession), entries[0])
        return _only(list({self._on_canonical(site): site for site in sorted(found, reverse=True)}.values()))

    def _on_canonical(self, site: Site) -> Site:
        isoform = self.proteome.proteins.get(site.protein)
        canonical = self.proteome.proteins.get(entry_of(site.protein))
        if not isoform or not canonical or isoform is canonical:
            return site
        if site not in self._canonical:
            there = shared_position(Flank(isoform.sequence, site.position), canonical.sequence)
            # Only a match that leads back is the same residue, and not a repeat of it.
            same = there and shared_position(Flank(canonical.sequence, there), isoform.sequence) == site.position
            self._canonical[site] = Site(canonical.accession, there, site.residue) if there and same else site
        return self._canonical[site]

    def _how(self, written: Site, placed: Site) -> str:
        if placed.protein not in self.proteome.proteins:
            return UNVERIFIED
        if placed == written:
            return AS_WRITTEN
        return "site renumbered" if placed.protein == written.protein else "site found on another sequence of its gene"


def _at(protein: Protein, position: int, residue: str) -> set[Site]:
    there = protein.sequence[position - 1 : position] if position > 0 else ""
    return {Site(protein.accession, position, there)} if there in ((residue,) if residue else tuple("STY")) else set()


def _only(found: list[Site]) -> Site:
    if len(found) != 1:
        raise Skip(AMBIGUOUS if found else MISMATCH)
    return found[0]


def _unverified(written: Site) -> Site:
    if not ACCESSION.fullmatch(written.protein):
        raise Skip("no known accession or gene")
    if not written.residue:
        raise Skip("no residue, and no sequence to read it from")
    return written
