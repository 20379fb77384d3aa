"""`dual-view` beside stock PyG layers, at the size of the paper's Table 1 and hidden 512.

Run `python -m benchmarks.dual_view`. The stock model needs about 12 GB.
"""

import resource
import statistics
import time

import torch

from benchmarks.stock import random_context, stock_copy
from ml.association.dual_view import DualView
from ml.device import choose_device, fast_matmul
from ml.settings import DualViewSettings

NODES = {
    **{"GOTerm": 3657, "Disease": 293, "MolecularFunction": 28, "Gene": 5579, "Kinase": 517, "Pathway": 2261},
    **{"Psite": 2322, "BiologicalProcess": 47, "Protein": 1233},
}
EDGES = {
    **{"SIMILAR_DISEASE": 1550, "IMPLICATED_IN": 12979, "GO_LINKED_TO": 77524, "PATHWAY_LINKED_TO": 89173},
    **{"ENCODES": 593, "HAS_FUNCTION": 4574, "PHOSPHORYLATES": 4130, "REGULATES": 6011, "HAS_SITE": 2322},
    "SIMILAR_SITE": 8208,
}
REPEATS = 2


def median_seconds(action):
    times = []
    for _ in range(1 + REPEATS):
        start = time.perf_counter()
        float(action())  # Waits for a GPU.
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def measure(name, model, context, known):
    optimizer = torch.optim.Adam(model.parameters())

    @fast_matmul()  # As in training, and for both models.
    def step():
        optimizer.zero_grad()
        loss = model.train().loss(model(context), known)
        loss.backward()
        optimizer.step()
        return loss.detach()

    @torch.no_grad()
    def forward():
        return model.eval().logits(model(context)).sum()

    seconds = median_seconds(step), median_seconds(forward)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{name}: step {seconds[0]:.2f} s, forward {seconds[1]:.2f} s, peak {peak:.1f} GB", flush=True)
    return seconds


if __name__ == "__main__":
    torch.manual_seed(0)
    with choose_device("auto"):
        context = random_context(NODES, EDGES, 384)
        known = (torch.rand(NODES["Psite"], NODES["Disease"]) < 4232 / 2322 / 293).float()
        model = DualView(DualViewSettings(hidden=512), 384)
    ours = measure("PhosKG", model, context, known)
    stock = measure("stock PyG", stock_copy(model)[0], context, known)
    print(f"ratio: step {stock[0] / ours[0]:.1f}x, forward {stock[1] / ours[1]:.1f}x")
