"""Find a residue of one stretch of sequence in another. Positions count from 1."""

import re
from os.path import commonprefix
from typing import NamedTuple

# Shorter matches recur by chance or between repeats.
MIN_FLANK_TO_MOVE = 8
MIN_SHARED_RUN = 11


class Flank(NamedTuple):
    """A site's surroundings without padding; the site is `text[position - 1]`."""

    text: str
    position: int


def parse_flank(cell: str) -> Flank | None:
    """Read a window centred on its site, such as `______MsETAPAAP`."""
    if len(cell) % 2 == 0 or not re.fullmatch(r"[_\-.*]*[A-Za-z]+[_\-.*]*", cell):
        return None
    text = cell.upper().strip("_-.*")
    position = len(cell) // 2 + 1 - cell.upper().index(text)
    return Flank(text, position) if 1 <= position <= len(text) else None


def place_flank(flank: Flank, sequence: str, stated: int) -> list[int]:
    """Where a flank fits another release of its own protein: one position, none, or several that tie."""
    size = len(flank.text)

    def matches(position: int) -> int:
        shift = position - flank.position
        return sum(0 <= i + shift < len(sequence) and sequence[i + shift] == c for i, c in enumerate(flank.text))

    if sequence[stated - 1 : stated] == flank.text[flank.position - 1] and matches(stated) == size:
        return [stated]
    scores = {position: matches(position) for position in _same_residue(flank, sequence)}
    best = max(scores.values(), default=0)
    if scores.get(stated) == best >= size * 2 / 3:
        return [stated]
    found = [position for position, score in scores.items() if score == best >= max(size * 0.8, MIN_FLANK_TO_MOVE)]
    return [stated + 1] if stated + 1 in found else found  # Numbered without the first Met.


def shared_position(flank: Flank, sequence: str) -> int | None:
    """The same residue in another isoform: the one place that shares the longest unbroken run around it."""
    at = sequence.find(flank.text)
    if at >= 0 and len(flank.text) >= MIN_FLANK_TO_MOVE:
        return at + flank.position if at == sequence.rfind(flank.text) else None
    before, after = flank.text[: flank.position - 1][::-1], flank.text[flank.position - 1 :]
    backwards = sequence[::-1]
    runs = {
        position: len(commonprefix([after, sequence[position - 1 :]]))
        + len(commonprefix([before, backwards[len(sequence) - position + 1 :]]))
        for position in _same_residue(flank, sequence)
    }
    needed = max(MIN_FLANK_TO_MOVE, min(MIN_SHARED_RUN, len(flank.text)), *runs.values())
    found = [position for position, run in runs.items() if run == needed]
    return found[0] if len(found) == 1 else None


def _same_residue(flank: Flank, sequence: str) -> list[int]:
    return [match.end() for match in re.finditer(flank.text[flank.position - 1], sequence)]
