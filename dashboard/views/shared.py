"""Columns that several pages show alike."""

from collections.abc import Callable
from typing import Any

from markupsafe import Markup

from dashboard.markup import badge, direction, faint, joined, link, papers, percent, seen_on, times
from dashboard.panels import Cells

PREDICTION_NOTE = (
    "A model's guesses, to be tested. Score is the chance that the next papers, a tenth as many as those loaded, "
    "report the pair. Specificity is how far that exceeds what fame alone would give. No direction is implied."
)


def predicted_cells(title: str, name: Callable[[Any], Markup], pair: Callable[[Any], tuple[str, str]]) -> Cells:
    def flags(row: Any) -> list[Markup]:
        return [badge(flag) for flag in ("generic", "restates") if getattr(row, flag, False)]

    return {
        "#": lambda row: row.rank,
        title: lambda row: joined([name(row), *flags(row)], " "),
        "Score": lambda row: badge(percent(row.score), "predicted"),
        "Specificity": lambda row: times(row.specificity),
        "Main reason": lambda row: row.reason or faint("No path to show; it may rest on fame alone"),
        "Evidence": lambda row: link("site", pair(row)[0], "Why?", why=pair(row)[1]),
    }


def curated_cells(title: str, name: Callable[[Any], Markup]) -> Cells:
    return {
        title: lambda row: name(row) + seen_on(row.from_ortholog),
        "Direction": lambda row: direction(row.direction),
        "PubMed": lambda row: papers(row.pmids),
        "Sources": lambda row: faint(", ".join(row.sources)),
    }


def named_links(page: str, ids: list[str], names: list[str], most: int = 6) -> Markup:
    more = [faint(f"and {len(ids) - most} more")] if len(ids) > most else []
    return joined([*(link(page, id, name) for id, name in zip(ids[:most], names)), *more], " · ")
