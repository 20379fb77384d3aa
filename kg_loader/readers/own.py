"""A user's own tables: associations, observed sites, and readings of disease names."""

import re

from cypher.errors import PhosKGError
from kg_loader.diseases import Term, disease_id
from kg_loader.facts import Facts
from kg_loader.files import Row, column_key
from kg_loader.readers.layout import Layout, pmids, residue_and_position, residue_letter, split, whole_number
from kg_loader.report import Skip
from kg_loader.sites import Mention, Site, SiteResolver

PROTEIN = "site|uniprot|accession|protein|gene"
DISEASE = "disease|disease_id|disease_name"
_PROTEIN_KEYS = ("uniprot", "accession", "protein")
DISEASE_KEYS = tuple(map(column_key, DISEASE.split("|")))


def mention_in(row: Row, resolver: SiteResolver) -> Mention:
    protein = row.first(*_PROTEIN_KEYS)
    cell = row.first("site", "position")
    if whole := re.fullmatch(r"(.+)[_ ]([A-Za-z]+\d+(?:-\w+)?)", cell):
        protein, cell = whole.groups()
    if cell[:1].isalpha():
        residue, position = residue_and_position(cell)
    else:
        residue, position = residue_letter(row["residue"]), whole_number(cell, "position")
    return resolver.mention(protein, position, residue, row["gene"], flank=row["flank"], organism=row["organism"])


def _site(row: Row, facts: Facts, cited: bool) -> Site:
    return facts.add_site(mention_in(row, facts.resolver), facts.file.source, cited)


def read_association(row: Row, facts: Facts) -> None:
    if row["runid"]:
        raise Skip("a prediction, not a curated association")
    if "label" in row and row["label"].lower() not in ("1", "1.0", "true", "yes"):
        raise Skip("label is not 1")
    site = _site(row, facts, cited=True)
    diseases = split(row.first(*DISEASE_KEYS))
    for disease in filter(None, map(disease_id, diseases)):
        # An id that the vocabulary lacks may be a typo; a name beside it vouches for it.
        named = row["diseasename"] not in ("", *diseases) and len(diseases) == 1
        if named and not facts.diseases.match(disease).id:
            facts.terms[disease] = Term(disease, row["diseasename"])
            facts.disease_matches.pop((diseases[0], facts.file.source), None)
    facts.add_associations(
        site,
        diseases,
        facts.file.source,
        pmids=pmids(row.first("pmids", "pmid"), facts),
        alterations=split(row.first("direction", "alteration").lower()),
        notes=[row.first("note", "notes")],
    )


def read_site(row: Row, facts: Facts) -> None:
    _site(row, facts, cited=False)


def read_disease_name(row: Row, facts: Facts) -> None:
    target = disease_id(row["mapsto"])
    if row["mapsto"] and target not in facts.terms:
        raise PhosKGError(f"'{row['mapsto']}' is no id in the disease vocabulary. Write it like MESH:D000544.")
    facts.disease_overrides[row["name"]] = target


DISEASE_NAMES = Layout("your disease names", ("name", "maps_to"), read_disease_name, r"disease_names\.")
ASSOCIATIONS = Layout(
    "your associations", (PROTEIN, "site|position", DISEASE), read_association, "(^|/)associations[/.]"
)
SITES = Layout("your sites", (PROTEIN, "site|position"), read_site, "(^|/)sites[/.]")
