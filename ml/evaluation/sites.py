"""The protocols for site scores. Each trains GraphPhos, and judges it on every S, T and Y of whole proteins."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from cypher.errors import PhosKGError
from cypher.progress import say
from cypher.schema import HUMAN
from ml.cache import EmbeddingCache
from ml.evaluation.summary import Metrics, Result, summarise
from ml.settings import FEATURE_WIDTHS, TrainingSettings
from ml.site.judging import BASELINE, MODEL, Fitted, site_metrics
from ml.site.proteins import RESIDUES, Protein, Split, by_gene, sample
from ml.site.training import (
    fit_graphphos,
    has_enough,
    restricted,
    training_split,
    without_structure,
)

SCORE_BINS = np.array([0, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1])
GROUPS = 10
Results = Iterator[tuple[str, Result]]


@dataclass
class SiteBenchmarks:
    marked: dict[str, list[Protein]] = field(default_factory=dict)  # DeepPSP's sets, by file name.
    scores: dict[str, pd.DataFrame] = field(default_factory=dict)  # Its own, by `protein` and `position`.
    accessions: dict[str, list[str]] = field(default_factory=dict)  # The GraphPhos paper's lists.


@dataclass
class SiteTrials:
    proteins: list[Protein]
    library: list[str]
    benchmarks: SiteBenchmarks
    settings: TrainingSettings
    cache: EmbeddingCache

    def require(self, name: str) -> None:
        files = {*self.benchmarks.marked, *self.benchmarks.accessions}
        if missing := [file for file in SITE_PROTOCOLS[name][1] if file not in files]:
            raise PhosKGError(f"The {name} protocol needs the file {missing[0]}. Give its folder as --benchmarks DIR.")

    def fit(self, split: Split, settings: TrainingSettings | None = None) -> Fitted:
        if not has_enough(split.train, split.validation):
            raise PhosKGError("Too few human proteins have a sequence and sites to train GraphPhos. Load UniProt.")
        return Fitted(fit_graphphos(split, self.library, settings or self.settings, self.cache), split)

    def folded(self) -> Split:
        """All the human proteins with a structure, in the same parts as any sample."""
        return by_gene(
            [each for each in self.proteins if each.structure and each.organism == HUMAN], self.settings.seed
        )

    def held_out_proteins(self) -> Results:
        fitted = self.fit(training_split(self.proteins, self.settings))
        yield (
            "",
            _result("Human proteins held out by gene, as in a run", fitted.judged(fitted.split.test), calibrated=True),
        )
        if has_enough(folded := self.folded().test):
            alone = fitted.judged([without_structure(each) for each in folded])[MODEL]
            tables = fitted.judged(folded) | {"sequence alone": alone}
            yield "structures", _result("Held-out proteins that have a structure, with it and without", tables)
        learnt = {each.gene for each in fitted.split.train}
        others = [
            each
            for each in self.proteins
            if each.organism not in (HUMAN, "") and each.sites and each.gene not in learnt
        ]
        if has_enough(others):
            about = (
                "Other species' proteins with a known site, whose gene was not trained on. Few of their sites are known"
            )
            yield "other species", _result(about, fitted.judged(others))
            genes = {each.gene for each in others}
            if has_enough(twins := [each for each in self.proteins if each.organism == HUMAN and each.gene in genes]):
                yield "their human genes", _result("The human proteins of the same genes", fitted.judged(twins))

    def ablations(self) -> Results:
        options, folded, groups = self.settings.graphphos, self.folded().validation, self.settings.graphphos.groups
        variants: dict[str, dict[str, Any]] = {"as set": {}}
        variants |= {f"{module} alone": {"modules": module} for module in ("sage", "language")}
        for group in FEATURE_WIDTHS:
            title = f"without {group}" if group in groups else f"with {group}"
            variants[title] = {"features": ",".join(sorted(set(groups) ^ {group}))}
        variants |= {f"{half} pLDDT": {"plddt": half} for half in ("high", "low")}
        variants |= {"families held out": {"split": "family"}} | {letter: {"residues": letter} for letter in RESIDUES}
        tables: dict[str, dict[str, pd.DataFrame]] = {"": {}, "structures": {}}
        for title, changes in variants.items():
            say(f"Ablation: {title}")
            settings = self.settings.model_copy(update={"graphphos": options.model_copy(update=changes)})
            fitted = self.fit(training_split(self.proteins, settings), settings)
            for name, proteins in ("", fitted.split.validation), ("structures", folded):
                found = fitted.judged(proteins, changes.get("residues", RESIDUES))
                tables[name] = {BASELINE: found[BASELINE]} | tables[name] | {title: found[MODEL]}
        for name, found in tables.items():
            found["a model for each residue"] = pd.concat([found.pop(letter) for letter in RESIDUES])
            if found[BASELINE].known.any():
                about = (
                    f"On the validation proteins{' that have a structure' * bool(name)}, so that it may choose settings"
                )
                yield name, _result(about, found, [BASELINE, "as set"])

    def deeppsp(self) -> Results:
        tyrosines = {each.sequence: each.candidates[each.known & (each.letters == "Y")] for each in self.proteins}
        train = [
            replace(each, sites=each.sites.union(tyrosines.get(each.sequence, ())))
            for each in self._not_in_deeppsp_tests(self.benchmarks.marked["train_ST"])
        ]
        chosen = sample(train, self.settings.graphphos.proteins, self.settings.seed)
        validating = len(chosen) // 12 + 1
        about = "DeepPSP's S and T labels, and the loaded sources' Y"
        yield from self._on_deeppsp_tests(Split(chosen[validating:], chosen[:validating], []), about)

    def deeppsp_from_sources(self) -> Results:
        split = training_split(self._not_in_deeppsp_tests(self.proteins), self.settings)
        yield from self._on_deeppsp_tests(split, "the loaded sources' sites, as in a run")

    def _not_in_deeppsp_tests(self, proteins: list[Protein]) -> list[Protein]:
        """By accession and by sequence."""
        tests = self.benchmarks.marked["test_ST"] + self.benchmarks.marked["test_Y"]
        taken = {mark for each in tests for mark in (each.id.partition("-")[0], each.sequence)}
        return [
            each
            for each in proteins
            if taken.isdisjoint((each.id.partition("-")[0], each.sequence)) and len(each.candidates)
        ]

    def _on_deeppsp_tests(self, split: Split, labels: str) -> Results:
        fitted = self.fit(split)
        for residues in "ST", "Y":
            tables = fitted.judged(self.benchmarks.marked[f"test_{residues}"], residues)
            if (theirs := self.benchmarks.scores.get(residues)) is not None:
                own = tables[MODEL].drop(columns="score").merge(theirs)
                tables["DeepPSP, called at 0.5"] = own.assign(called=own.score >= 0.5)
            about = f"DeepPSP's test set, after training on {len(split.train):,} other proteins with {labels}"
            yield "/".join(residues), _result(about, tables, calibrated=True)

    def papers_lists(self) -> Results:
        train, test = (set(self.benchmarks.accessions[f"{part}_accessions"]) for part in ("train", "test"))
        split = by_gene([each for each in self.proteins if each.id in train - test], self.settings.seed)
        split = Split(split.train + split.test, split.validation, [each for each in self.proteins if each.id in test])
        tables = self.fit(restricted(split, self.settings)).judged(split.test)
        tables["always no"] = tables[MODEL].assign(score=0.0, called=False)
        about = "The GraphPhos paper's proteins with the loaded sources' sites. Precision and F1 are weighted by class"
        yield "", _result(about, tables, metrics=_with_papers_metrics)


def _with_papers_metrics(table: pd.DataFrame) -> dict[str, float]:
    precision, _, f1, _ = precision_recall_fscore_support(
        table.known, table.called, average="weighted", zero_division=0
    )
    return site_metrics(table) | {
        "accuracy": accuracy_score(table.known, table.called),
        "precision": precision,
        "F1": f1,
    }


def _result(
    about: str,
    tables: dict[str, pd.DataFrame],
    baselines: list[str] | None = None,
    metrics: Metrics = site_metrics,
    calibrated: bool = False,
) -> Result:
    rows = pd.concat([table.assign(model=model) for model, table in tables.items()])
    groups = {id: zlib.crc32(id.encode()) % GROUPS for id in rows.protein.unique()}
    rows = rows.assign(fold=1, group=rows.protein.map(groups), label=rows.known)
    own = next(iter(tables.values()))
    weights = {"pairs": None, "expected": own.score, "reported": own.known.astype(int)}
    bins = pd.DataFrame(
        {"from": SCORE_BINS[:-1]}
        | {name: np.histogram(own.score, SCORE_BINS, weights=each)[0] for name, each in weights.items()}
    )
    return {
        "about": about,
        "size": f"{own.known.sum():,} sites among {len(own):,} residues of {len(groups):,} proteins",
        "models": summarise(rows, metrics, baselines or [model for model in tables if model != MODEL])["models"],
        "subsets": {},
        "reliability": {MODEL: bins.rename(columns={"pairs": "residues"}).to_dict("records")} if calibrated else {},
    }


# What runs each, and the benchmark files that it needs.
SITE_PROTOCOLS: dict[str, tuple[Callable[[SiteTrials], Results], tuple[str, ...]]] = {
    "proteins": (SiteTrials.held_out_proteins, ()),
    "ablations": (SiteTrials.ablations, ()),
    "deeppsp": (SiteTrials.deeppsp, ("train_ST", "test_ST", "test_Y")),
    "deeppsp-sources": (SiteTrials.deeppsp_from_sources, ("test_ST", "test_Y")),
    "graphphos-lists": (SiteTrials.papers_lists, ("train_accessions", "test_accessions")),
}
