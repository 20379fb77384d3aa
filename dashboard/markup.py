"""HTML from untrusted text. Everything is escaped unless it is already `Markup`."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup, escape

_DIRECTIONS = {
    "up": "▲ up",
    "down": "▼ down",
    "both": "▲▼ both",
    "site mutated": "site mutated",
    "unknown": "not stated",
}
PAPERS_SHOWN = 3


def address(page: str, **parameters: Any) -> str:
    return f"{page}?{urlencode(parameters, doseq=True)}"


def link(page: str, id: str, name: str, **parameters: Any) -> Markup:
    return Markup('<a href="{}" data-inside>{}</a>').format(address(page, id=id, **parameters), name)


def outside(url: str, name: str) -> Markup:
    return Markup('<a href="{}" target="_blank" rel="noreferrer">{}</a>').format(url, name)


def papers(pmids: list[str]) -> Markup:
    links = [outside(f"https://pubmed.ncbi.nlm.nih.gov/{id}/", id) for id in pmids[:PAPERS_SHOWN]]
    if more := pmids[PAPERS_SHOWN:]:
        links.append(outside(f"https://pubmed.ncbi.nlm.nih.gov/?term={','.join(pmids)}", f"+{len(more)}"))
    return joined(links, " ")


def joined(parts: Iterable[Any], separator: str = ", ") -> Markup:
    return escape(separator).join(parts)


def badge(text: str, kind: str = "plain") -> Markup:
    return Markup('<span class="badge {}">{}</span>').format(kind, text)


def faint(text: Any) -> Markup:
    return Markup('<span class="faint">{}</span>').format(text)


def direction(value: str) -> Markup:
    return badge(_DIRECTIONS[value], "plain" if value == "unknown" else "curated")


def seen_on(ortholog: Any) -> Markup:
    return faint(f" seen on {ortholog}") if isinstance(ortholog, str) else Markup()


def species(organism: str | None) -> Markup:
    return faint(f" {organism}") if organism not in ("human", None) else Markup()


def percent(score: float) -> str:
    return f"{float(f'{score * 100:.2g}'):.10f}".rstrip("0").rstrip(".") + "%"


def times(factor: float) -> str:
    return f"{factor:,.0f}×" if factor >= 10 else f"{factor:.1f}×"  # noqa: RUF001
