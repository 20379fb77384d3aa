"""The part of the API that answers: queries, reasons, and a user's own sites and proteins."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cypher.connection import Row
from cypher.library import named_queries
from cypher.progress import say
from kg_loader.sitelists.notation import parse_sites
from ml.runs import Run, last_published
from ml.workers import cluster
from phoskg.home import Home
from phoskg.lookup import NotFound, find_disease, find_node, search
from phoskg.querying import SYNTHETIC_NOTICE, run_cypher, run_named

if TYPE_CHECKING:
    import pandas as pd

    from ml.site.proteins import Protein
    from ml.site.scoring import SiteScorer
    from phoskg.enrichment import Enrichment
    from phoskg.findings import SiteList
    from phoskg.on_demand import OnDemand

Inputs = Sequence[Path | str | bytes]
ON_DEMAND = (
    "explain",
    "top-diseases",
    "top-diseases-all",
)  # Worked out from the run's folder where it published nothing.


class Answers(Home):
    def query(self, query: str, /, **parameters: Any) -> "pd.DataFrame":
        """Run a named query, or read-only Cypher."""
        import pandas as pd

        columns, rows = self.query_rows(query, parameters)
        return pd.DataFrame(rows, columns=columns)

    def query_rows(self, query: str, parameters: Row) -> tuple[list[str], list[Row]]:
        """As `query`, but as column names and plain rows."""
        return self._reading(lambda: self._query_rows(query, parameters))

    def _query_rows(self, query: str, parameters: Row) -> tuple[list[str], list[Row]]:
        options, named = self.settings, named_queries().get(query)
        with self.database() as db:
            if not named:
                return run_cypher(db, query, parameters, options.query_seconds, options.query_rows)
            try:
                (columns, rows), ids = run_named(db, named, parameters, options.query_seconds)
            except NotFound:
                if query not in ON_DEMAND or not self._unseen_site(parameters["site"]):
                    raise
                columns, rows, ids = named.columns, [], parameters
            if rows or query not in ON_DEMAND or (query != "explain" and self._live_run(db).settings.model != "ranker"):
                return columns, rows
        if query == "explain":
            table = self.explain(**ids)
        else:
            scorer = self._on_demand(ids["site"])
            table = scorer.top_diseases(scorer.run.settings.top_per_site, everything=query.endswith("-all"))
        return columns, json.loads(table[columns].to_json(orient="records", double_precision=15))

    def explain(self, site: str, disease: str) -> "pd.DataFrame":
        """The paths that drive any pair's score, worked out now, with the nodes that each passes."""
        with self.database() as db:
            disease = find_disease(db, disease)
        return self._on_demand(site).explain(disease)

    def search(self, text: str) -> "pd.DataFrame":
        """The sites, proteins, kinases and diseases that a name, a synonym or a misspelling may mean."""
        import pandas as pd

        with self.database() as db:
            return pd.DataFrame(search(db, text.strip()), columns=["kind", "id", "name", "exact"])

    def node(self, kind: str, name: str) -> dict[str, Any]:
        """The properties of a `site`, `protein`, `kinase` or `disease`. A site without a node has no `sources`."""
        with self.database() as db:
            try:
                return find_node(db, kind, name)
            except NotFound:
                if kind != "site" or not (site := self._unseen_site(name)):
                    raise
                return site

    def read_sites(
        self,
        table: Path | str | bytes,
        columns: dict[str, str] | None = None,
        sheet: str | None = None,
        organism: str = "",
        orthologs: bool = False,
        fasta: Path | str | None = None,
    ) -> "SiteList":
        """Resolve the rows of a site table, given as a path or as a file's bytes, for `annotate` and `enrich`."""
        from phoskg.findings import read_sites

        source, name = (table, "your table") if isinstance(table, bytes) else (Path(table), Path(table).name)
        return read_sites(self._site_index(), source, name, columns, sheet, organism, orthologs, fasta)

    def annotate(self, sites: "SiteList", fold_change: str | None = None) -> "pd.DataFrame":
        """Every row with its own cells, as text, and the `phoskg_` columns."""
        from phoskg.findings import annotate

        with self.database() as db:
            return annotate(db, self._live_run_if_any(db), sites, fold_change)

    def enrich(
        self,
        sites: "SiteList",
        where: Sequence[str] = (),
        background: "SiteList | None" = None,
        fold_change: str | None = None,
    ) -> "Enrichment":
        """What is over-represented in the rows that meet all of `where`, among those of `sites` and `background`."""
        from phoskg.enrichment import enrich

        return enrich(self.site_sets(), sites, [where] if isinstance(where, str) else where, background, fold_change)

    def site_sets(self) -> "pd.DataFrame":
        """The sets that `enrich` tests: a row for each `evidence`, `id`, `term` and `site`."""
        from phoskg.enrichment import site_sets

        with self.database() as db:
            db.require_complete()
            return site_sets(db, self._live_run_if_any(db))

    def scan(self, inputs: Inputs, structures: Path | str | None = None, run_id: str | None = None) -> "pd.DataFrame":
        """Score every S, T and Y. `inputs` are FASTA paths, accessions, or FASTA as bytes."""
        import pandas as pd

        with self._scanning(inputs, structures, run_id) as (targets, scorer, _):
            from phoskg.scanning import COLUMNS, rows_of

            return pd.DataFrame([row for rows in rows_of(targets, scorer) for row in rows], columns=COLUMNS)

    def scan_to_file(
        self, inputs: Inputs, out: Path | str, structures: Path | str | None = None, run_id: str | None = None
    ) -> None:
        """As `scan`, but streamed to a CSV file, and resumed if it was interrupted."""
        from phoskg.output import check_writable

        check_writable(Path(out), *(Path(each) for each in inputs if not isinstance(each, bytes)))
        with self._scanning(inputs, structures, run_id) as job:
            from phoskg.scanning import scan_to_file

            scan_to_file(*job, Path(out))

    @contextmanager
    def _scanning(
        self, inputs: Inputs, structures: Path | str | None, run_id: str | None
    ) -> Iterator["tuple[list[Protein], SiteScorer, Run]"]:
        from phoskg.scan_inputs import read_targets

        run = Run.open(self._runs / run_id) if run_id else last_published(self._runs)
        if run.record["synthetic"]:
            say(SYNTHETIC_NOTICE)
        targets = read_targets(
            [inputs] if isinstance(inputs, str) else inputs, Path(structures) if structures else None, run
        )

        from ml.device import choose_device
        from ml.site.scoring import SiteScorer

        with self._embeddings() as cache, cluster(self.settings.cluster):
            yield targets, SiteScorer.of(run, choose_device(self.settings.device), cache), run

    def _unseen_site(self, text: str) -> Row | None:
        """A site that has no node, but whose residue is on a loaded sequence."""
        if not parse_sites(text):
            return None
        sites = list(self.read_sites(text.encode()).sites.values())
        return sites[0] if len(sites) == 1 else None

    def _on_demand(self, text: str) -> "OnDemand":
        from phoskg.on_demand import OnDemand

        with self.database() as db:
            return OnDemand(self._live_run(db), [self.node("site", text)])
