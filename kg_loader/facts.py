"""What the readers have gathered so far: each fact once, however many rows state it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from kg_loader.diseases import DiseaseMatcher, Match, Term
from kg_loader.proteome import Proteome, common_name
from kg_loader.report import FileReport, Skip
from kg_loader.sites import AS_WRITTEN, Mention, Resolved, Site, SiteResolver

Evidence = defaultdict[str, set]


def _edges() -> defaultdict[tuple, Evidence]:
    return defaultdict(lambda: defaultdict(set))


@dataclass(slots=True)
class SiteFacts:
    sources: set[str] = field(default_factory=set)
    aliases: set[Site] = field(default_factory=set)
    # The numberings that the literature uses, by their number of rows.
    cited_as: Counter[Site] = field(default_factory=Counter)
    flank: str = ""


class Facts:
    def __init__(self) -> None:
        self.file = FileReport("", "", "")  # The one being read.
        self.proteome = Proteome()
        self.resolver = SiteResolver(self.proteome)
        self.terms: dict[str, Term] = {}
        self.disease_overrides: dict[str, str | None] = {}
        self.disease_matches: dict[tuple[str, str], Match] = {}
        self.names: dict[str, set[str]] = defaultdict(set)
        self.sites: dict[Site, SiteFacts] = defaultdict(SiteFacts)
        self._cited: dict[Site, Site] = {}
        self.site_groups: dict[str, set[Site]] = defaultdict(set)
        self.described: dict[str, Evidence] = defaultdict(lambda: defaultdict(set))
        self.gene_pathways: set[tuple[str, str]] = set()
        self.gene_terms: set[tuple[str, str]] = set()
        self.gene_diseases = _edges()
        self.kinases = _edges()
        self.functions = _edges()
        self.processes = _edges()
        self.associations = _edges()

    @cached_property
    def diseases(self) -> DiseaseMatcher:
        """First used after every vocabulary has been read."""
        return DiseaseMatcher(self.terms, self.disease_overrides)

    def add_site(self, mention: Mention, source: str, cited: bool = False, group: str = "") -> Site:
        resolved = self.resolver.resolve(mention)
        if cited and not mention.flank and self._means_an_isoform(resolved):
            raise Skip("the literature knows this number on an isoform: give the isoform's accession, or a flank")
        if resolved.how != AS_WRITTEN:
            self.file.note(resolved.how)
        if resolved.placed.protein not in self.proteome.proteins:
            described = self.described[resolved.placed.protein]
            described["gene"].add(mention.gene)
            described["organism"].add(common_name(mention.organism))
            known = self.sites[resolved.site]
            known.flank = max(known.flank, mention.flank.upper())
        if group:
            self.site_groups[group].add(resolved.site)
        return self.record(resolved, source, cited)

    def _means_an_isoform(self, resolved: Resolved) -> bool:
        """Tau's famous S396 is on isoform 8. The canonical sequence has an S at 396 too, which is another residue."""
        written = resolved.written
        if written != resolved.site or (written in self.sites and self.sites[written].cited_as):
            return False
        rivals = (written._replace(protein=each.accession) for each in self.proteome.by_entry.get(written.protein, ()))
        return any(self._cited.get(rival, written) != written for rival in rivals)

    def record(self, resolved: Resolved, source: str, cited: bool = False) -> Site:
        known = self.sites[resolved.site]
        known.sources.add(source)
        known.aliases.update((resolved.site, resolved.placed, resolved.written))
        if cited:
            known.cited_as[resolved.placed] += 1
            self._cited[resolved.placed] = resolved.site
        return resolved.site

    def add_associations(self, site: Site, diseases: Iterable[str], source: str, **evidence: Iterable[str]) -> None:
        """Link `site` to each disease that can be matched; skip the row if none can."""
        matches = {name: self._match(name, source) for name in diseases}
        if not any(match.id for match in matches.values()):
            raise Skip("disease not matched" if matches else "no disease")
        for name, match in matches.items():
            if not match.id:
                self.file.note("one of several diseases not matched")
                continue
            edge = self.associations[site, match.id]
            edge["sources"].add(source)
            edge["wordings"].add((name, match.how))
            for key, values in evidence.items():
                edge[key].update(filter(None, values))

    def _match(self, name: str, source: str) -> Match:
        if (name, source) not in self.disease_matches:
            self.disease_matches[name, source] = self.diseases.match(name, source)
        return self.disease_matches[name, source]
