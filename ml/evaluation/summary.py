"""From scored rows to means, intervals and paired tests."""

from collections.abc import Callable, Collection
from typing import Any

import pandas as pd
from scipy import stats

Result = dict[str, Any]
Metrics = Callable[[pd.DataFrame], dict[str, float]]


def summarise(pairs: pd.DataFrame, metrics: Metrics, baselines: Collection[str]) -> Result:
    """Means over folds with 95% intervals, and a paired t test against the best baseline."""
    unit = "fold" if pairs.fold.nunique() > 1 else "group"
    by_unit, values = {}, {}
    for model, table in pairs.groupby("model", sort=False):
        parts = [part for _, part in table.groupby(unit) if "label" not in part or part.label.nunique() > 1]
        by_unit[model] = pd.DataFrame(map(metrics, parts or [table]))
        values[model] = by_unit[model].mean() if unit == "fold" else pd.Series(metrics(table))
    found: Result = {model: {} for model in values}
    for metric in values[model].index:
        best = max(baselines, key=lambda baseline: values[baseline][metric])
        for model, table in by_unit.items():
            cells, rival, value = table[metric], by_unit[best][metric], float(values[model][metric])
            half, gain = _half_width(cells), value - float(values[best][metric])
            differs = model not in baselines and (cells - rival).std() > 0
            found[model][metric] = {
                "value": value,
                "interval": None if half is None else [max(0, value - half), min(1, value + half)],
                "by_fold": cells.tolist(),
                "against": best,
                "gain": [gain, _half_width(cells - rival)] if differs else None,
                "p": float(stats.ttest_rel(cells, rival).pvalue) if differs else None,
            }
    return {"pairs": len(pairs) // len(values), "models": found}


def _half_width(cells: pd.Series) -> float | None:
    return float(stats.t.ppf(0.975, len(cells) - 1) * cells.sem()) if len(cells) > 1 else None
