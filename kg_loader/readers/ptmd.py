"""PTMD 2.0, read by the layout that public parsers agree on."""

import re

from kg_loader.facts import Facts
from kg_loader.files import Row
from kg_loader.readers.layout import Layout, pmids, residue_letter, split, whole_number
from kg_loader.report import Skip
from kg_loader.sites import Mention

SOURCE = "PTMD"
STATES = {
    "U": "up-regulation",
    "D": "down-regulation",
    "P": "presence",
    "A": "absence",
    "C": "site created",
    "N": "site disrupted",
}


def read_row(row: Row, facts: Facts) -> None:
    if not re.search(r"\b(auto)?phosphorylation$", row["type"].lower()):
        raise Skip("other modification")
    position = whole_number(row["position"], "position")
    # Most rows only place a disease mutation near a site; they cite the mutation's paper, or none.
    verified = row["isexperimentalverification"].lower() in ("1", "1.0", "true", "yes")
    mutated = {int(number) for number in re.findall(r"\d+", row["mutationsite"])}
    state = row["state"].upper()
    by_mutation_alone = state in ("C", "N") and not row["sentence"]
    if (
        not verified
        or not (papers := pmids(row["pmid"], facts))
        or by_mutation_alone
        or (mutated and position not in mutated)
    ):
        raise Skip("not literature-curated")
    gene = next(iter(split(row["genename"])), "")
    facts.add_associations(
        facts.add_site(Mention(position, residue_letter(row["residue"]), row["uniprot"], gene), SOURCE, cited=True),
        filter(None, [row["disease"]]),
        SOURCE,
        pmids=papers,
        alterations=[STATES.get(state, row["state"])],
        notes=[row["sentence"]],
    )


LAYOUT = Layout(
    "PTMD",
    (
        *("UniProt", "Position", "Type", "State", "Disease", "MutationSite", "Residue"),
        *("Is_experimental_verification", "PMID", "Sentence"),
    ),
    read_row,
    r"(^|/)phosphorylation\.(zip|txt|tsv)",
    "fewer curated associations to show and to learn from",
)
