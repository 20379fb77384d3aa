"""What the k-mer shortcut finds of exhaustive alignment, and how it grows at ten times the sites.

Run `python -m benchmarks.similarity SOURCES`, with the CDVGL-PDA pairs among the sources as `cdvgl_pda.csv`.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from cypher.schema import WINDOW_PAD, WINDOW_RADIUS
from kg_loader.files import source_files
from kg_loader.readers import read_sources
from kg_loader.similarity import MIN_IDENTITY, NEAREST_SITES, identities, similar_sites
from kg_loader.site_nodes import SiteNodes


def exhaustive(queries, windows):
    """For each query, its identity with every window."""
    texts = [window.strip(WINDOW_PAD).replace("U", "X") for window in windows]
    for query in queries:
        scores = np.round(identities(texts[query], texts), 4)
        scores[query] = 0
        yield query, scores


def recall(queries, windows):
    found = similar_sites(windows).groupby("source").target.agg(list)
    hits = total = 0
    for query, scores in exhaustive(queries, windows):
        nearest = np.sort(scores[scores >= MIN_IDENTITY])[-NEAREST_SITES:]
        total += len(nearest)
        hits += sum(scores[target] >= nearest[0] for target in found.get(query, []))  # A tie for last place counts.
    return f"{hits:,} of {total:,} edges ({hits / total:.1%})"


def cost(windows):
    start = time.perf_counter()
    edges = len(similar_sites(windows))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return f"{len(windows):,} sites: {edges:,} edges, {time.perf_counter() - start:.0f} s, peak {peak:.1f} GB"


def real_windows(sources):
    """The sites' windows, which of them are the paper's, and ten times as many around other S, T and Y."""
    facts = read_sources(source_files(sources))[0]
    sites = [row for row in SiteNodes(facts).rows.values() if row["verified"]]
    padded = (WINDOW_PAD * WINDOW_RADIUS).join(["", *(each.sequence for each in facts.proteome.proteins.values()), ""])
    centres = np.flatnonzero(np.isin(np.frombuffer(padded.encode(), np.uint8), list(b"STY")))
    chosen = np.sort(np.random.default_rng(0).permutation(centres)[: 10 * len(sites)])
    many = [padded[centre - WINDOW_RADIUS : centre + WINDOW_RADIUS + 1] for centre in chosen]
    return [row["window"] for row in sites], [n for n, row in enumerate(sites) if "cdvgl_pda" in row["sources"]], many


def apart(action, *arguments):
    """In a process of its own, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(action, *arguments).result()


if __name__ == "__main__":
    windows, papers, many = apart(real_windows, Path(sys.argv[1]))
    print("the paper's sites among themselves:", recall(range(len(papers)), [windows[n] for n in papers]), flush=True)
    print("every 50th of them among all sites:", recall(papers[::50], windows), flush=True)
    for each in windows, many:
        print(apart(cost, each), flush=True)
