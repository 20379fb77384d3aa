"""From each row's claim to its sites, or to the reason why they are not established."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod

from cypher.errors import PhosKGError
from cypher.schema import HUMAN, WINDOW_PAD
from kg_loader.proteome import Protein, entry_of
from kg_loader.report import Skip
from kg_loader.site_index import SiteIndex
from kg_loader.sitelists import peptides
from kg_loader.sitelists.claims import Claim
from kg_loader.sitelists.notation import Place, Written, symbols_meant
from kg_loader.sites import AMBIGUOUS, UNVERIFIED, Mention, Site, clean_accession

MIN_LOCALISATION = 0.75
MIN_PROTEINS = 5  # Fewer say nothing of a table as a whole.
FOREIGN_SHARE = 1 / 3  # Of RefSeq and Ensembl proteins, about so many are numbered unlike UniProt's.
MAX_RISK = 0.005
OTHER_NUMBERING, OTHER_SPECIES, UNKNOWN, POORLY_LOCALISED = (
    "other numbering",
    "other species",
    "unknown protein",
    "poorly localised",
)
_FOREIGN = re.compile(r"(?i)(?:(.+)[.|:_])?((?:[NXY]P_|ENS[A-Z]*P)\d+)(?:\.\d+)?")


@dataclass
class Outcome:
    sites: list[Site] = field(default_factory=list)  # On the canonical sequence, where they are there.
    remarks: list[str] = field(default_factory=list)  # Without sites: the one reason.
    by_number_on: str = ""  # The protein as written, if nothing but the numbers vouches for the sites.

    @property
    def status(self) -> str:
        return ", ".join(["resolved", *self.remarks]) if self.sites else self.remarks[0]


class ListResolver:
    def __init__(
        self, index: SiteIndex, organism: str = "", orthologs: bool = False, searched: dict[str, str] | None = None
    ) -> None:
        """`searched` holds the sequences that the table's positions count on, by accession."""
        self.index, self.organism, self.orthologs, self.searched = index, organism, orthologs, searched or {}

    def resolve(self, claims: list[Claim]) -> list[Outcome]:
        organism = self.organism or self._organism(claims)
        outcomes = [self._row(claim, claim.organism or organism) for claim in claims]
        self._doubt_numbering(outcomes)
        return outcomes

    def _organism(self, claims: list[Claim]) -> str:
        """Of the table as a whole: most mouse accessions are not loaded, and many mouse flanks are also human."""
        mentions = [self.index.mention(name, 0, "") for name in {c.members[0].owner for c in claims if c.members}]
        entries = [entry_of(clean_accession(each.accession)) for each in mentions if each.accession]
        found = Counter(each.organism for entry in entries if (each := self.index.proteins.get(entry)))
        others = [name for name, _ in found.most_common() if name not in (HUMAN, "")]
        if others and found[others[0]] > found[HUMAN]:
            return others[0]
        if len(entries) >= MIN_PROTEINS and found[HUMAN] < len(entries) / 5:
            return OTHER_SPECIES
        symbols = {each.gene for each in mentions if each.gene} | {claim.gene for claim in claims if claim.gene}
        rodent_like = sum(bool(re.fullmatch(r"[A-Z][a-z][a-z\d]*\d[a-z\d]*|[A-Z][a-z]{3,}", name)) for name in symbols)
        if rodent_like > 0.7 * len(symbols) and not found[HUMAN] and (entries or len(symbols) >= MIN_PROTEINS):
            raise PhosKGError(
                "The gene symbols are written as a mouse's or a rat's are. Say which with --organism, or give human."
            )
        return HUMAN

    def _row(self, claim: Claim, organism: str) -> Outcome:
        if claim.refusal:
            return Outcome(remarks=[claim.refusal])
        members = [self._member(each, claim, organism) for each in claim.members if each.places]
        resolved = [each for each in members if each.sites]
        if len({tuple(each.sites) for each in resolved}) > 1:
            return Outcome(remarks=["ambiguous group"])
        if not resolved:
            return members[0]
        outcome, first = resolved[0], claim.members[0]
        if first.unplaced:
            outcome.remarks.append("another phosphate not localised")
        if any(place.probability < MIN_LOCALISATION for place in first.places):
            outcome.remarks.append(POORLY_LOCALISED)
        if any(site.id not in self.index.ids for site in outcome.sites):
            outcome.remarks.append("not in the loaded sources")
        return outcome

    def _member(self, written: Written, claim: Claim, organism: str) -> Outcome:
        foreign = _FOREIGN.fullmatch(written.owner)
        base = self.index.mention(foreign[1] or claim.gene if foreign else written.owner, 0, "", claim.gene)
        if protein := self.index.proteins.get(entry_of(clean_accession(base.accession))):
            organism = protein.organism or organism
        if organism != HUMAN and not self.orthologs:
            return Outcome(remarks=[OTHER_SPECIES])
        searched = self.searched.get(foreign[2].upper() if foreign else clean_accession(written.owner), "")
        flanks = [_window(searched, place.position) for place in written.places] if searched else claim.flanks
        checked = bool(flanks or claim.peptides)
        outcome = Outcome(by_number_on="" if checked or organism != HUMAN else written.owner.upper())
        try:
            readings = self._readings(replace(base, organism=organism), written, outcome)
            outcome.sites = self._only_reading(readings, written.places, flanks, claim.peptides)
            if organism != HUMAN:
                outcome.remarks.append(f"human orthologue of {organism} {';'.join(site.id for site in outcome.sites)}")
                outcome.sites = [self._human(site) for site in outcome.sites]
        except Skip as reason:
            outcome.sites, outcome.remarks = [], [_status(str(reason)) if organism == HUMAN else OTHER_SPECIES]
        return outcome

    def _readings(self, base: Mention, written: Written, outcome: Outcome) -> list[Mention]:
        """The genes that a name may mean. `Akt` means the one of AKT1, AKT2 and AKT3 that is known to have the site."""
        if base.accession:
            return [base]
        names = symbols_meant(base.gene)
        if genes := [name for name in names if self.index.proteome.of_gene(name, base.organism)]:
            return [replace(base, gene=gene) for gene in genes]
        family = [
            protein
            for suffix in "123456789ABCD"
            for protein in self.index.proteome.of_gene(names[-1] + suffix, base.organism)
            if all(Site(protein.accession, at, residue).id in self.index.ids for residue, at, _ in written.places)
        ]
        if not family:
            raise Skip(UNKNOWN)
        outcome.remarks.append(f"read as {family[0].gene}")
        return [replace(base, accession=protein.accession) for protein in family]

    def _only_reading(
        self, readings: list[Mention], places: tuple[Place, ...], flanks: list[str], measured: list[str]
    ) -> list[Site]:
        found, failure = set(), Skip(UNKNOWN)
        for base in readings:
            try:
                if measured and not flanks:
                    found.add(tuple(self._by_peptide(base, places, measured)))
                else:
                    found.add(tuple(self._by_flanks(base, places, flanks)))
            except Skip as reason:
                failure = reason
        if len(found) != 1:
            raise Skip(AMBIGUOUS) if found else failure
        return list(dict.fromkeys(found.pop()))

    def _by_flanks(self, base: Mention, places: tuple[Place, ...], flanks: list[str]) -> list[Site]:
        """Flanks run parallel to the row's sites, or else are the alternatives of a group."""
        if len(places) > 1 or len(flanks) < 2:
            each = flanks if len(flanks) == len(places) else [""] * len(places)
            if flanks and not each[0]:
                raise Skip("flanks and sites do not pair up")
            return [self._site(base, place, flank) for place, flank in zip(places, each)]
        try:
            return [self._site(base, places[0], flanks[0])]
        except Skip:
            return self._by_flanks(base, places, flanks[1:])

    def _by_peptide(self, base: Mention, places: tuple[Place, ...], measured: list[str]) -> list[Site]:
        proteome, accession = self.index.proteome, clean_accession(base.accession)
        entries = [entry_of(accession)] if entry_of(accession) in proteome.by_entry else []
        entries = entries or [each.accession for each in proteome.of_gene(base.gene, base.organism)]
        proteins = [each for entry in entries for each in proteome.by_entry[entry]]
        proteins.sort(key=lambda each: (each.accession != accession, each.accession))
        for protein in proteins:
            if peptides.confirms(measured, places, protein.sequence):
                return self._on(protein, places, 0)
        for protein in proteins:
            if len(shifts := peptides.shifts(measured, places, protein.sequence)) == 1:
                return self._on(protein, places, min(shifts))
        raise Skip(OTHER_NUMBERING if proteins else UNKNOWN)

    def _on(self, protein: Protein, places: tuple[Place, ...], shift: int) -> list[Site]:
        moved = [place._replace(position=place.position + shift) for place in places]
        base = Mention(0, accession=protein.accession)
        return [self._site(base, place, _window(protein.sequence, place.position)) for place in moved]

    def _site(self, base: Mention, place: Place, flank: str) -> Site:
        resolved = self.index.resolve(
            Mention(place.position, place.residue, base.accession, base.gene, flank, base.organism)
        )
        if resolved.how == UNVERIFIED and resolved.site.id not in self.index.ids:
            raise Skip(OTHER_NUMBERING if entry_of(resolved.site.protein) in self.index.proteins else UNKNOWN)
        return resolved.site

    def _human(self, site: Site) -> Site:
        if not (twin := self.index.human_twins.get(self.index.ids.get(site.id, ""))):
            raise Skip(OTHER_SPECIES)
        return Site.of(twin)

    def _doubt_numbering(self, outcomes: list[Outcome]) -> None:
        """Under another numbering, one position in ten has the right letter by chance.

        So a protein's rows stand only if the share of the table's proteins that are seen to be off, times the chance
        of fitting by luck, is small. On a protein that is seen to be off itself, at most its known sites stand.
        """
        by_protein = defaultdict(list)
        for outcome in outcomes:
            if outcome.by_number_on and (outcome.sites or outcome.remarks == [OTHER_NUMBERING]):
                by_protein[outcome.by_number_on].append(outcome)
        off = {name for name, rows in by_protein.items() if not all(row.sites for row in rows)}
        share_off = len(off) / len(by_protein) if len(off) >= MIN_PROTEINS else 0
        for name, rows in by_protein.items():
            prior = max(share_off, FOREIGN_SHARE if _FOREIGN.fullmatch(name) else 0)
            suspect = prior > 10 * MAX_RISK
            risk = prior * self._chance({site for row in rows for site in row.sites}) if prior else 0
            trusted = risk <= MAX_RISK and not (suspect and name in off)
            for row in (row for row in rows if row.sites):
                if not trusted or (name in off and any(site.id not in self.index.ids for site in row.sites)):
                    row.sites, row.remarks = [], [OTHER_NUMBERING]
                elif suspect:
                    row.remarks.append("numbering inferred")

    def _chance(self, sites: set[Site]) -> float:
        """That a shifted numbering would put these on known sites or, for the unknown ones, on their letters."""
        chances = []
        for site in sites:
            sequence = self.index.proteins[site.protein].sequence or site.residue
            known = self._known_counts[site.protein, site.residue] if site.id in self.index.ids else 0
            chances.append(known / len(sequence) if known else min(1, 3 * sequence.count(site.residue) / len(sequence)))
        return prod(chances)

    @cached_property
    def _known_counts(self) -> Counter[tuple[str, str]]:
        return Counter((protein, place[0]) for protein, _, place in (id.rpartition("_") for id in self.index.ids))


def _window(sequence: str, position: int) -> str:
    return (WINDOW_PAD * 15 + sequence + WINDOW_PAD * 15)[position - 1 : position + 30] or WINDOW_PAD


def _status(reason: str) -> str:
    if reason == AMBIGUOUS or "several genes" in reason:
        return "ambiguous site"
    if "S, T or Y" in reason:
        return "other modification"
    return UNKNOWN if re.search("gene|accession|unknown", reason) else OTHER_NUMBERING
