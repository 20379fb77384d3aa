"""A kinase and its sites."""

from dashboard import session
from dashboard.markup import faint, link
from dashboard.panels import table, title
from dashboard.views.shared import named_links


def show() -> None:
    kinase = session.node("kinase")
    id = kinase["id"]
    title(kinase["name"], id, kinase.get("organism"), link("explore", id, "Explore its neighbours", kind="kinase"))
    cells = {
        "Site": lambda row: link("site", row.site, row.name),
        "Shown": lambda row: "in vivo" if row.in_vivo else faint("in vitro only"),
        "Curated diseases": lambda row: named_links("disease", row.disease_ids, row.diseases),
    }
    table("Sites", session.query("kinase-sites", kinase=id), cells, "curated")
