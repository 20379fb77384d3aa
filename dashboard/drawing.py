"""Small graphs as SVG, laid out in columns so that labels never collide."""

from dataclasses import dataclass

from markupsafe import Markup

COLOURS = {"site": "#1f8fb3", "protein": "#7a6fd0", "kinase": "#c2558f", "disease": "#d1493f", "other": "#8a8f98"}
ROW, MAX_LABEL = 24, 34


@dataclass
class Dot:
    kind: str
    name: str
    column: float
    row: float
    page: str = ""  # Where its name leads.
    action: str = ""  # Where its circle leads.
    filled: bool = True
    label_left: bool = False


def drawing(dots: list[Dot], lines: list[tuple[Dot, Dot, str]], column_width: int, name: str, left: int = 12) -> Markup:
    """Each line is `curated`, `predicted` or plain."""

    def at(dot: Dot) -> tuple[float, float]:
        return left + dot.column * column_width, (dot.row + 1) * ROW

    parts = []
    for start, end, kind in lines:
        (x0, y0), (x1, y1) = at(start), at(end)
        bend = x0 + (x1 - x0) * 0.7
        parts.append(
            Markup('<path class="{}" d="M{} {} C{} {} {} {} {} {}"/>').format(kind, x0, y0, bend, y0, bend, y1, x1, y1)
        )
    for dot in dots:
        (x, y), colour = at(dot), COLOURS[dot.kind]
        circle = Markup('<circle cx="{}" cy="{}" r="7" stroke="{}" stroke-width="2.5" fill="{}"/>').format(
            x, y, colour, colour if dot.filled else "var(--st-background-color)"
        )
        short = dot.name if len(dot.name) <= MAX_LABEL else f"{dot.name[: MAX_LABEL - 1]}…"
        text = Markup('<text x="{}" y="{}" text-anchor="{}">{}<title>{}</title></text>').format(
            x + (-12 if dot.label_left else 12), y + 4, "end" if dot.label_left else "start", short, dot.name
        )
        for part, target, label in (circle, dot.action, f"Expand {dot.name}"), (text, dot.page, dot.name):
            parts.append(
                Markup('<a href="{}" aria-label="{}" data-inside>{}</a>').format(target, label, part)
                if target
                else part
            )
    width, height = max(at(dot)[0] for dot in dots) + 260, max(at(dot)[1] for dot in dots) + ROW
    frame = Markup('<svg aria-label="{}" viewBox="0 0 {} {}" style="max-width: {}px">{}</svg>')
    return frame.format(name, width, height, width, Markup().join(parts))
