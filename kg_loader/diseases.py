"""Diseases in free text to MeSH, without ever guessing between two meanings."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

Words = tuple[str, ...]

OUR_NAMES = Path(__file__).with_name("disease_names.tsv")
_SAME_WORD = {"cancer": "neoplasm", "tumor": "neoplasm", "tumour": "neoplasm", "ii": "2", "iii": "3", "iv": "4"}
_FILLERS = {"of", "the"}
# Words whose removal always leaves a broader disease. Others may not: heat stroke is no stroke.
_QUALIFIERS = {
    *("acute", "chronic", "early", "late", "onset", "mild", "severe", "advanced", "progressive", "recurrent"),
    *("refractory", "relapsed", "adult", "childhood", "juvenile", "pediatric", "congenital", "familial"),
    *("hereditary", "idiopathic", "primary", "sporadic", "syndromic"),
}
_TUMORS = {"neoplasm", "carcinoma", "adenocarcinoma", "sarcoma", "liposarcoma", "lymphoma", "leukemia", "melanoma"}
_NEGATIONS = {"non", "not", "no", "without", "pre", "pseudo", "like", "and", "or", "with", "in", "from", "to"}


@dataclass
class Term:
    id: str
    name: str
    synonyms: list[str] = field(default_factory=list)
    tree_numbers: list[str] = field(default_factory=list)
    other_ids: list[str] = field(default_factory=list)


class Match(NamedTuple):
    id: str | None
    how: str
    candidates: tuple[str, ...] = ()


def disease_id(cell: str) -> str | None:
    """`d000544`, `MeSH:D000544` and `OMIM:104300` as ids; None for anything else."""
    match = re.fullmatch(r"(MESH|OMIM)[:_] ?(\w+)|([CD]\d{6,9})", cell.upper())
    return f"{match[1] or 'MESH'}:{match[2] or match[3]}" if match else None


def words(name: str) -> Words:
    """A name without case, accents, possessives, plurals and British spelling."""
    text = re.sub(r"[\u0300-\u036f]|['\u2019]s\b", "", unicodedata.normalize("NFKD", name.lower()))
    found = (re.sub(r"(?<=\w{3}[^isu])s$", "", word) for word in re.findall(r"[^\W\d_]+|\d+", text))
    return tuple(_SAME_WORD.get(word) or re.sub("[ao]e", "e", word) for word in found if word not in _FILLERS)


def _key(name: Words) -> Words:
    # MeSH inverts its names (`Carcinoma, Renal Cell`), so order carries no meaning.
    return tuple(sorted(word for word in name if word != "type"))


def is_abbreviation(name: str) -> bool:
    return len(name) <= 6 and " " not in name and sum(map(str.isupper, name)) >= 2


class DiseaseMatcher:
    def __init__(self, terms: dict[str, Term], overrides: dict[str, str | None]) -> None:
        self.terms = terms
        self._overrides = {_key(words(name)): target for name, target in overrides.items()}
        with OUR_NAMES.open(encoding="utf-8") as table:
            rows = csv.DictReader((line for line in table if not line.startswith("#")), delimiter="\t")
            self._ours = {(row["only_in"], _key(words(row["name"]))): row for row in rows}
        self._by_other_id: dict[str, set[str]] = defaultdict(set)
        self._names: dict[Words, set[str]] = defaultdict(set)
        self._synonyms: dict[Words, set[str]] = defaultdict(set)
        self._abbreviations: dict[Words, set[str]] = defaultdict(set)
        for term in terms.values():
            self._names[_key(words(term.name))].add(term.id)
            for synonym in term.synonyms:
                (self._abbreviations if is_abbreviation(synonym) else self._synonyms)[_key(words(synonym))].add(term.id)
            for other in term.other_ids:
                self._by_other_id[other].add(term.id)
        self._known_words = {word for key in (*self._names, *self._synonyms) for word in key}

    def match(self, text: str, source: str = "") -> Match:
        name = words(text)
        if _key(name) in self._overrides:
            return Match(self._overrides[_key(name)], "your table")
        if given := disease_id(text):
            return _one({given} if given in self.terms else self._by_other_id.get(given, set()), "id")
        if row := self._ours.get((source, _key(name))) or self._ours.get(("", _key(name))):
            targets = set(row["maps_to"].split("|"))
            return _one(targets if len(targets) > 1 else targets & self.terms.keys(), row["match"])
        if not is_abbreviation(text) or _key(name) in self._names:
            for reading, how in self._readings(name):
                if found := self._names.get(_key(reading)):
                    return _one(found, how or "name")
                if found := self._synonyms.get(_key(reading)):
                    return _one(found, how or "synonym")
        return Match(None, "unmatched", tuple(sorted(self._abbreviations.get(_key(name), ()))))

    def _readings(self, name: Words) -> Iterator[tuple[Words, str]]:
        """Ways to read a name, the most faithful first."""
        yield name, ""
        name = tuple(map(self._spelt, name))
        yield name, "spelling"
        if _NEGATIONS & set(name):
            return
        for broader in _broader(name):
            yield broader, "broader"

    def _spelt(self, word: str) -> str:
        if word in self._known_words or len(word) < 6:
            return word
        near = process.extract(word, self._known_words, scorer=OSA.distance, score_cutoff=1, limit=None)
        # The first letters tell opposites apart: macro and micro.
        fixes = [fix for fix, _, _ in near if fix[:2] == word[:2]]
        return fixes[0] if len(fixes) == 1 else word


def _broader(name: Words) -> Iterator[Words]:
    if "type" in name[1:]:
        name = name[: name.index("type", 1)]
        yield name
    while len(name) > 1:
        tumor = name[-1] in _TUMORS
        if name[-1] == "adenocarcinoma":
            yield (*name[:-1], "carcinoma")
        if name[-1].endswith("carcinoma"):
            yield (*name[:-1], "neoplasm")
        # Any kind of breast cancer is breast cancer, but "cancer" alone says nothing.
        if name[0] not in _QUALIFIERS and not (tumor and (len(name) > 2 or not name[-1].endswith(("noma", "plasm")))):
            return
        name = name[1:]
        yield name


def _one(found: set[str], how: str) -> Match:
    if len(found) == 1:
        return Match(min(found), how)
    return Match(None, "ambiguous" if found else "unmatched", tuple(sorted(found)))
