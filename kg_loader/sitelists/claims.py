"""What each row of a site table claims, before anything is checked against a sequence."""

import re
from dataclasses import dataclass, field

from kg_loader.proteome import common_name
from kg_loader.readers.layout import residue_letter, split, whole_number
from kg_loader.report import Skip
from kg_loader.sitelists.columns import NAMES, SiteTable
from kg_loader.sitelists.notation import Place, Written, parse_sites
from kg_loader.user_table import as_number

_MARKED = ("+", "true", "yes", "1")
_ENTRY_NAMES = {"MOUSE": "mouse", "RAT": "rat", "BOVIN": "cow", "PIG": "pig", "CHICK": "chicken", "YEAST": "yeast"}


@dataclass
class Claim:
    members: list[Written] = field(default_factory=list)  # Of a protein group.
    gene: str = ""
    flanks: list[str] = field(default_factory=list)
    peptides: list[str] = field(default_factory=list)
    organism: str = ""
    refusal: str = ""


def read_claims(table: SiteTable) -> list[Claim]:
    claims = []
    for cells in zip(*map(table.cells, NAMES)):
        try:
            claims.append(_claim(dict(zip(NAMES, cells))))
        except Skip as reason:
            claims.append(Claim(refusal=str(reason)))
    return claims


def _claim(row: dict[str, str]) -> Claim:
    names = f"{row['protein']};{row['site']}"
    if row["decoy"].lower() in _MARKED or re.match(r"(?i);?(REV|DECOY)_", names):
        raise Skip("decoy")
    if row["contaminant"].lower() in _MARKED or re.match(r"(?i);?(CON_|Cont_|contam_)", names):
        raise Skip("contaminant")
    if row["modification"] and not re.search(r"(?i)phos|^p$|unimod:21\b", row["modification"]):
        raise Skip("other modification")
    members, genes = parse_sites(row["site"]) or _numbers(row), split(row["gene"])
    if not any(each.places for each in members):
        raise Skip("not localised")
    if not members[0].owner:
        owners = split(row["protein"]) or genes
        if not owners or len(members) not in (1, len(owners)):
            raise Skip("no site: proteins and positions do not pair up" if owners else "unknown protein")
        members = [each._replace(owner=owner) for owner, each in zip(owners, members * len(owners))]
    if (probability := as_number(row["probability"])) >= 0:
        probability /= 100 if probability > 1 else 1
        members = [
            each._replace(places=tuple(p._replace(probability=probability) for p in each.places)) for each in members
        ]
    entry_name = re.search(rf"_({'|'.join(_ENTRY_NAMES)})\b", names)
    organism = _ENTRY_NAMES[entry_name[1]] if entry_name else common_name(row["organism"])
    return Claim(members, genes[0] if len(genes) == 1 else "", split(row["flank"]), split(row["peptide"]), organism)


def _numbers(row: dict[str, str]) -> list[Written]:
    residue = residue_letter(row["residue"])
    if residue not in ("", "S", "T", "Y"):
        raise Skip("other modification")
    try:
        places = [Place(residue, whole_number(cell, "position")) for cell in split(row["site"]) or [""]]
    except Skip as error:
        raise Skip("no site") from error
    # A list of positions runs parallel to a list of proteins, as in MaxQuant, or else is on one protein.
    return [Written("", (place,)) for place in places] if ";" in row["protein"] else [Written("", tuple(places))]
