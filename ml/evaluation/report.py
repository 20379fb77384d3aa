"""An evaluation as one HTML file that needs nothing else."""

import io
from collections.abc import Iterator
from html import escape
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

_STYLE = """body {font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem}
table {border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums}
svg {max-width: 100%; height: auto}
th, td {text-align: left; padding: .2rem .7rem; border-bottom: 1px solid #ddd} h2 {margin-top: 3rem}"""
_METHOD = """A held-out pair is ranked among the labelled diseases (MRR, Hits@10) and among the sites that a run
publishes for (Sites@50), without other known pairs and with ties at their mean rank. Site scores are judged on every
S, T and Y of whole proteins, and called at the threshold with the best validation MCC. Values are means over folds with
95% t intervals; after them stand the gain over the best baseline and a paired t test. Folds share training data, so
both are optimistic. A protocol with one split is measured whole, and ten groups of genes stand in for its folds."""


def as_html(report: dict[str, Any]) -> str:
    parts = ["<h1>PhosKG evaluation</h1>"]
    if report["synthetic"]:
        parts.append("<p><b>Synthetic data: every name and number here is invented.</b></p>")
    parts.append(_text(f"{report['created']}, data {report['fingerprint'][:8]}. {_METHOD}"))
    for name, result in report["protocols"].items():
        parts += [_title(name), *_protocol(result)]
    if "analyses" in report:
        parts += _analyses(report["analyses"])
    head = (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>PhosKG evaluation</title><style>{_STYLE}</style>'
    )
    return "\n".join([head, *parts])


def _protocol(result: dict[str, Any]) -> Iterator[str]:
    models = result["models"]
    yield _text(f"{result['about']}. {result['size']}.")
    yield _table(
        [{"model": model, **{name: cell_text(cell) for name, cell in cells.items()}} for model, cells in models.items()]
    )
    metrics = list(next(iter(models.values())))
    figure = Figure((10, 0.8 + 0.4 * len(models)), layout="constrained")
    for axes, metric in zip(figure.subplots(1, len(metrics), sharey=True), metrics):
        cells = [each[metric] for each in models.values()]
        axes.barh(list(models), [cell["value"] for cell in cells], color="#9cc3d5")
        for row, cell in enumerate(cells):
            axes.plot(cell["by_fold"], [row] * len(cell["by_fold"]), ".", color="#555", markersize=3)
            axes.plot(cell["interval"] or [], [row] * len(cell["interval"] or []), color="black")
        axes.set(title=metric, ylim=(len(models) - 0.4, -0.6))
    yield _svg(figure)
    for metric in metrics[::2] if result["subsets"] else []:
        yield _table(
            [
                {
                    f"{metric} where": title,
                    "pairs": part["pairs"],
                    **{m: cells[metric]["value"] for m, cells in part["models"].items()},
                }
                for title, part in result["subsets"].items()
            ]
        )
    for model, bins in result["reliability"].items():
        yield _text(
            f"Calibration of {model}: cases by score, how many the scores expect to be reported, and how many were."
        )
        yield _table([row | {"from": f"{row['from']:g}", "expected": round(row["expected"])} for row in bins])


def cell_text(cell: dict[str, Any]) -> str:
    interval = " ({:.3f} to {:.3f})".format(*cell["interval"]) if cell["interval"] else ""
    test = "; {:+.3f} ± {:.3f}, p = {:.1g}".format(*cell["gain"], cell["p"]) if cell["gain"] else ""
    return f"{cell['value']:.3f}{interval}{test}"


def _analyses(found: dict[str, Any]) -> Iterator[str]:
    yield _title("Inside dual-view")
    yield _text("The mean weight of each view in the fusion.")
    yield _table([{"nodes": label, **weights} for label, weights in found["view_weights"].items()])
    if "relation_importance" in found:
        shares = pd.DataFrame(found["relation_importance"]).pivot(
            index=["into", "relation"], columns="layer", values="attention"
        )
        figure = Figure((8, 4), layout="constrained")
        axes = figure.subplots()
        for at, layer in enumerate(shares):
            axes.barh(
                np.arange(len(shares)) + at / (shares.shape[1] + 1),
                shares[layer],
                1 / (shares.shape[1] + 1),
                label=f"layer {layer}",
            )
        axes.set_yticks(range(len(shares)), [f"{relation} into {label}" for label, relation in shares.index])
        axes.set_title("Each relation's share of HGT's attention")
        axes.legend()
        yield _svg(figure)
    if "site_attention" in found:
        yield _text(f"The neighbours that the first RGAT layer attends to most for {found['site_attention']['site']}.")
        yield _table(found["site_attention"]["neighbours"])
    figure = Figure((8, 5), layout="constrained")
    axes = figure.subplots()
    for branch, points in pd.DataFrame(found["map"]).groupby("branch"):
        axes.scatter(points.x, points.y, s=14, label=branch)
    axes.set(title="Disease embeddings (t-SNE) by MeSH branch", xticks=[], yticks=[])
    axes.legend()
    yield _svg(figure)
    if "mesh_agreement" in found:
        yield _text("Agreement of cosine similarity with MeSH similarity, which is an input, so this proves little.")
        yield _table([{"vectors": title, **values} for title, values in found["mesh_agreement"].items()])
    yield _title("Case studies")
    for case in found["case_studies"]:
        yield _text(
            f"{case['disease']}, by {case['model']} trained without it: {sum(row['curated'] for row in case['top'])} "
            f"of the top {len(case['top'])} are curated, beside {case['curated_of_most_studied']} of the most studied."
        )
        yield _table(case["top"])


def _title(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def _text(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _table(rows: list[dict]) -> str:
    return pd.DataFrame(rows).to_html(index=False, border=0, float_format="{:.3f}".format, justify="left")


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return "<svg" + text.getvalue().partition("<svg")[2]
