"""Give every site its one node: an id, a name, a window, and the protein that it hangs on."""

from collections import defaultdict
from dataclasses import replace

from cypher.schema import HUMAN, WINDOW_PAD, WINDOW_RADIUS
from kg_loader.facts import Facts, SiteFacts
from kg_loader.proteome import Protein, entry_of
from kg_loader.sites import Site


def site_row(site: Site, protein: Protein, flank: str = "") -> dict:
    text, centre = (protein.sequence, site.position - 1) if protein.sequence else (flank, len(flank) // 2)
    before = text[max(0, centre - WINDOW_RADIUS) : centre].rjust(WINDOW_RADIUS, WINDOW_PAD)
    after = text[centre + 1 : centre + 1 + WINDOW_RADIUS].ljust(WINDOW_RADIUS, WINDOW_PAD)
    remarks = [f"isoform {site.protein.partition('-')[2]}"] if "-" in site.protein else []
    remarks += [protein.organism] if protein.organism not in (HUMAN, "") else []
    name = f"{protein.gene or site.protein} {site.residue}{site.position}"
    return {
        "id": site.id,
        "name": f"{name} ({', '.join(remarks)})" if remarks else name,
        **site._asdict(),
        "window": before + site.residue + after,
        "verified": bool(protein.sequence),
        "gene": protein.gene or None,
        "organism": protein.organism or None,
    }


class SiteNodes:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        # Every human entry is a node; isoforms and other species' proteins only where a site needs them.
        self.proteins = {
            accession: self._protein(accession)
            for accession, protein in facts.proteome.proteins.items()
            if protein.organism == HUMAN and "-" not in accession
        }
        self.ids: dict[Site, str] = {}
        self.rows: dict[str, dict] = {}
        twins = self._unverified_twins()
        for site in sorted(facts.sites.keys() - twins.keys()):
            self._add(site, facts.sites[site])
        for site, twin in twins.items():
            row = self.rows[self.ids.setdefault(site, self.ids[twin])]
            row["aliases"] = sorted({*row["aliases"], *(alias.id for alias in facts.sites[site].aliases)})
            row["sources"] = sorted({*row["sources"], *facts.sites[site].sources})

    def orthologs(self) -> set[tuple[str, str]]:
        pairs = set()
        for group in self._facts.site_groups.values():
            organisms = {self.ids[site]: self.rows[self.ids[site]]["organism"] for site in group}
            human = {site for site, organism in organisms.items() if organism == HUMAN}
            pairs |= {(other, site) for other in organisms.keys() - human if organisms[other] for site in human}
        return pairs

    def _unverified_twins(self) -> dict[Site, Site]:
        """Sites on isoforms without a sequence that PSP's site group ties to one site of their canonical entry."""
        twins = {}
        for _, group in sorted(self._facts.site_groups.items()):
            canonical = defaultdict(list)
            for site in group:
                canonical[site.protein, site.residue].append(site)
            for site in group:
                found = canonical[entry_of(site.protein), site.residue]
                if "-" in site.protein and site.protein not in self._facts.proteome.proteins and len(found) == 1:
                    twins[site] = found[0]
        return twins

    def _protein(self, accession: str) -> Protein:
        """What is known of an accession, from its own record, its entry's, or the rows that name it."""
        known = self._facts.proteome.proteins
        own = known.get(accession) or Protein(accession)
        entry = known.get(entry_of(accession), own)
        described: dict[str, set] = self._facts.described.get(accession, {})
        gene = entry.gene or own.gene or max(described.get("gene", [""]))
        organism = entry.organism or own.organism or max(described.get("organism", [""]))
        name = entry.name or gene or accession
        if "-" in accession:
            name += f", isoform {accession.partition('-')[2]}"
        return replace(own, name=name, gene=gene, organism=organism, synonyms=entry.synonyms, gene_ids=entry.gene_ids)

    def _add(self, site: Site, known: SiteFacts) -> None:
        # The id follows the literature: tau is known by its isoform's numbers. Ties go to the canonical.
        shown = min(known.cited_as, key=lambda each: (-known.cited_as[each], each != site, each), default=site)
        for accession in {site.protein, shown.protein}:
            if accession not in self.proteins:
                self.proteins[accession] = self._protein(accession)
        self.ids[site] = shown.id
        self.rows[shown.id] = site_row(shown, self.proteins[shown.protein], known.flank) | {
            "canonical_id": None if "-" in site.protein else site.id,
            "aliases": sorted(alias.id for alias in known.aliases),
            "sources": sorted(known.sources),
        }
