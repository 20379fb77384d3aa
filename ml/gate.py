"""Whether a new run may replace the live one."""

import numpy as np
import pandas as pd
from scipy import stats

from ml.evaluation.measures import filtered_ranks
from ml.runs import Run

DECISIVE = "MRR", "Sites@50", "AP"  # A model is judged by the mean of those that it has.
MIN_SITES = 20
TOLERATED_LOSS = 0.05  # Of the live run's MRR.
TOLERATED_AUC_LOSS = 0.03


def judge(new: Run, live: Run | None) -> tuple[bool, str]:
    for model, found in new.record["metrics"].items():
        names = [name for name in DECISIVE if name in found["model"]]
        own, trivial = (np.mean([found[side][name] for name in names]) for side in ("model", "baseline"))
        if own <= trivial:
            figures = f"{own:.3f} against {trivial:.3f} in {' and '.join(names)}"
            return False, f"{model} does not beat the trivial baseline: {figures}."
    passed = "It beats the trivial baselines"
    if not live:
        return True, f"{passed}, and no run was live."
    now, before = (run.record["metrics"].get("graphphos", {}).get("model", {}).get("AUC", 0) for run in (new, live))
    if now < before - TOLERATED_AUC_LOSS:
        return (
            False,
            f"Its site scores are clearly worse than the live run's: an AUC of {now:.3f} against {before:.3f}.",
        )
    ranks = shared_reciprocal_ranks(new, live)
    if ranks.site.nunique() < MIN_SITES:
        return True, f"{passed}. The live run shares too few held-out pairs with it to be compared."
    figures = f"an MRR of {ranks.new.mean():.3f} against {ranks.live.mean():.3f} on {len(ranks):,} pairs"
    figures += " that both held out"
    gains = (ranks.new - ranks.live).groupby(ranks.site).sum()  # A site's pairs rise and fall together.
    lost = ranks.new.mean() < (1 - TOLERATED_LOSS) * ranks.live.mean()
    if lost and gains.mean() + stats.t.ppf(0.95, len(gains) - 1) * gains.sem() < 0:
        return False, f"It is clearly worse than the live run: {figures}."
    return True, f"{passed}, and is not clearly worse than the live run: {figures}."


def shared_reciprocal_ranks(new: Run, live: Run) -> pd.DataFrame:
    """Of the pairs that both runs' checking models never saw, among the diseases that both scored."""
    if not (new.held_out.exists() and live.held_out.exists()):
        return pd.DataFrame(columns=["site", "new", "live"])
    both = pd.read_parquet(new.held_out).merge(pd.read_parquet(live.held_out), on=["site", "disease"])
    both = both.assign(tested=both.tested_x & both.tested_y, rival=~both.known_x & ~both.known_y)
    grid = {name: both.pivot(index="site", columns="disease", values=name) for name in both.columns[2:]}
    rows, columns = np.nonzero(grid["tested"].to_numpy())
    ranks = {"site": grid["tested"].index[rows]}
    for name, scores in ("new", grid["score_x"].to_numpy()), ("live", grid["score_y"].to_numpy()):
        ranks[name] = 1 / filtered_ranks(scores[rows, columns], scores[rows], grid["rival"].to_numpy(bool)[rows])
    return pd.DataFrame(ranks)
