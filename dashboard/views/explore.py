"""A node's neighbourhood as a tree that grows where it is clicked. Only a hub's best few neighbours are drawn."""

from collections.abc import Iterator

import streamlit as st
from markupsafe import Markup

from dashboard import session
from dashboard.drawing import COLOURS, Dot, drawing
from dashboard.markup import address, joined, link
from dashboard.panels import panel, title

SHOWN, MAX_OPEN = 5, 12
# For each kind of node: the query for its neighbours, their kind, and whether the edges are curated or predicted.
NEIGHBOURS = {
    "site": [
        ("site-kinases", "kinase", ""),
        ("curated-diseases", "disease", "curated"),
        ("top-diseases", "disease", "predicted"),
    ],
    "disease": [("curated-sites", "site", "curated"), ("top-sites", "site", "predicted")],
    "protein": [("protein-sites", "site", "")],
    "kinase": [("kinase-sites", "site", "")],
}


def show() -> None:
    kind = st.query_params.get("kind", "")
    if kind not in NEIGHBOURS:
        title("Explore", "Start from a disease, protein, kinase or site")
        text = st.text_input("Start from", key="q", bind="query-params", max_chars=200, placeholder="TP53")
        found = (
            session.ask("search", text)
            if text.strip()
            else session.query("curated-counts").head().assign(kind="disease").rename(columns={"disease": "id"})
        )
        links = [
            Markup("<p>{} {}</p>").format(link("explore", row.id, row.name, kind=row.kind), row.kind)
            for row in found.itertuples()
        ]
        panel(joined(links, "") or Markup("<p>Nothing fits.</p>"), "starts")
        return
    root = session.node(kind)
    legend = [Markup('<span style="color: {}">●</span> {}').format(COLOURS[name], name) for name in NEIGHBOURS]
    title(
        f"Around {root.get('gene') if kind == 'protein' else root['name']}",
        *legend,
        "green lines are curated, dashed ones predicted",
    )
    st.caption("Click a circle to open or close it, and a name to go to its page.")
    tree = _Tree(kind, root["id"], st.query_params.get_all("open")[-MAX_OPEN:])
    tree.add(kind, root["id"], root.get("gene", root["name"]) if kind == "protein" else root["name"], 0)
    panel(drawing(tree.dots, tree.lines, 290, "Neighbourhood"), "neighbourhood")


class _Tree:
    def __init__(self, kind: str, id: str, opened: list[str]) -> None:
        self.root, self.opened, self.seen, self.rows = {"kind": kind, "id": id}, opened, {id}, 0
        self.dots: list[Dot] = []
        self.lines: list[tuple[Dot, Dot, str]] = []

    def add(self, kind: str, id: str, name: str, depth: int) -> Dot:
        is_open = not depth or id in self.opened
        toggled = [each for each in self.opened if each != id] if is_open else [*self.opened, id]
        action = address("explore", **self.root, open=toggled) if depth else ""
        dot = Dot(kind, name, depth, 0, address(kind, id=id), action, filled=is_open)
        children = list(self._children(kind, id, depth + 1)) if is_open else []
        self.lines += [(dot, child, line) for child, line in children]
        dot.row = (children[0][0].row + children[-1][0].row) / 2 if children else self._next_row()
        self.dots.append(dot)
        return dot

    def _children(self, kind: str, id: str, depth: int) -> Iterator[tuple[Dot, str]]:
        groups = []
        if (
            kind == "site"
            and (protein := session.ask("node", "site", id))["protein"].partition("-")[0] not in self.seen
        ):
            groups.append(
                ("protein", [(protein["protein"].partition("-")[0], protein.get("gene") or protein["protein"])], "")
            )
        for name, other, line in NEIGHBOURS[kind]:
            if line != "predicted" or session.status()["run"]:
                rows = session.query(name, **{kind: id})
                if "organism" in rows:
                    rows = rows[rows.organism == "human"]
                if "diseases" in rows:
                    rows = rows.sort_values("diseases", key=lambda cells: -cells.map(len), kind="stable")
                groups.append(
                    (
                        other,
                        [pair for pair in dict(zip(rows[other], rows.name)).items() if pair[0] not in self.seen],
                        line,
                    )
                )
        shown = SHOWN * (3 if depth == 1 and len(groups) == 1 else 1)
        self.seen.update(other_id for _, nodes, _ in groups for other_id, _ in nodes[:shown])
        for other, nodes, line in groups:
            yield from ((self.add(other, *node, depth), line) for node in nodes[:shown])
            if len(nodes) > shown:
                self.dots.append(
                    Dot("other", f"{len(nodes) - shown:,} more {other}s", depth, self._next_row(), address(kind, id=id))
                )
                yield self.dots[-1], line

    def _next_row(self) -> int:
        self.rows += 1
        return self.rows - 1
