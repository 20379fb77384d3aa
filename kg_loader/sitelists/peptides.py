"""Let a measured peptide decide where its sites lie."""

import re

from kg_loader.sitelists.notation import Place

_PHOSPHATE = re.compile(
    r"(?i)([STY])(\[(phospho|\+?(79|80|16[67]|181|243))[^]]*]|\((ph|unimod:21)[^()]*(\([^)]*\))?\)|[*#@])"
)


def parse_peptide(cell: str) -> tuple[str, set[int]]:
    """The bare residues, and the offsets of those with a phosphate: `AsK`, `AS(ph)K`, `[K].AS[Phospho]K.[R]`."""
    text = re.sub(r"^\[?[A-Z-]+]?\.(.+)\.\[?[A-Z-]+]?$", r"\1", cell.upper() if cell.islower() else cell)
    text = re.sub(r"p([STY])", lambda match: match[1].lower(), _PHOSPHATE.sub(lambda match: match[1].lower(), text))
    text = re.sub(r"\[[^]]*]|\([^()]*(\([^)]*\))?\)|^n|[^A-Za-z]", "", text)
    return text.upper(), {at for at, letter in enumerate(text) if letter in "sty"}


def confirms(peptides: list[str], places: tuple[Place, ...], sequence: str) -> bool:
    """Whether, for each place, some peptide lies over it in the sequence."""
    spans = [(start, len(bare)) for bare, _ in map(parse_peptide, peptides) for start in _starts(bare, sequence)]
    return all(
        any(start < at <= start + size for start, size in spans) and (not residue or sequence[at - 1] == residue)
        for residue, at, _ in places
    )


def shifts(peptides: list[str], places: tuple[Place, ...], sequence: str) -> set[int]:
    """Each shift of the numbering that would put all places on fitting residues of a peptide."""
    found = []
    for bare, marked in map(parse_peptide, peptides):
        offsets = marked or {at for at, letter in enumerate(bare) if letter in "STY"}
        fits = [
            {
                start + at + 1 - position
                for start in _starts(bare, sequence)
                for at in offsets
                if residue in ("", bare[at])
            }
            for residue, position, _ in places
        ]
        found.append(set.intersection(*fits))
    return set.intersection(*filter(None, found)) if any(found) else set()


def _starts(peptide: str, sequence: str) -> list[int]:
    # A mass spectrometer cannot tell I from L.
    peptide, sequence, found = peptide.replace("I", "L"), sequence.replace("I", "L"), [-1]
    while peptide and (at := sequence.find(peptide, found[-1] + 1)) >= 0:
        found.append(at)
    return found[1:]
