import pytest
import torch
from torch.nn import functional as F

from benchmarks.stock import random_context, stock_copy
from cypher.schema import CONTEXT_EDGES
from ml.association.dual_view import LABELS, DualView
from ml.settings import DualViewSettings


def small_model(seed=0, empty=(), **settings):
    torch.manual_seed(seed)
    nodes = {label: 7 + number for number, label in enumerate(LABELS)}
    context = random_context(nodes, {edge.type: 0 if edge.type in empty else 20 for edge in CONTEXT_EDGES}, 12)
    context.inputs = {label: x if label == "Psite" else x.double() for label, x in context.inputs.items()}
    model = DualView(DualViewSettings(**{"inputs": 8, "hidden": 16, "heads": 4} | settings), 12).double().eval()
    with torch.no_grad():
        for parameter in model.parameters():  # Biases and gates start at constants that would hide a mix-up.
            parameter += torch.randn_like(parameter) * 0.2
    return model, context, (torch.rand(nodes["Psite"], nodes["Disease"]) < 0.2).double()


@pytest.mark.parametrize(
    "options",
    [{}, {"seed": 1, "inputs": 16}, {"seed": 2, "layers": 3}, {"seed": 3, "empty": ("SIMILAR_SITE", "ENCODES")}],
)
def test_outputs_and_gradients_equal_stock_pyg(options):
    fast, context, known = small_model(**options)
    stock, twins = stock_copy(fast)
    assert {id(ours) for ours, _, _ in twins} == set(map(id, fast.parameters()))

    ours, theirs = fast(context), stock.eval()(context)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(fast.logits(ours), stock.logits(theirs))
    fast.loss(ours, known).backward()
    stock.loss(theirs, known).backward()
    for parameter, twin, place in twins:
        torch.testing.assert_close(parameter.grad, twin.grad[place])


def test_logits_are_complex_of_the_fused_views():
    model, context, _ = small_model()
    views = model(context)
    fused = {label: (model.view_attention(both).softmax(0) * both).sum(0) for label, both in views.items()}
    site, disease = (torch.complex(*fused[label].chunk(2, dim=1)) for label in ("Psite", "Disease"))
    expected = torch.einsum("k,sk,dk->sd", torch.complex(*model.relation), site, disease.conj()).real
    torch.testing.assert_close(model.logits(views), expected)


def test_loss_is_balanced_bce_plus_symmetric_infonce():
    model, context, known = small_model()
    views = model(context)
    logits = model.logits(views)
    expected = 10 * (F.softplus(-logits[known > 0]).mean() + F.softplus(logits[known == 0]).mean()) / 2
    for both in views.values():
        first, second = model.shared_space(both)
        similarity, same = F.cosine_similarity(first[:, None], second[None], dim=-1) / 0.5, torch.arange(len(first))
        expected = expected + (F.cross_entropy(similarity, same) + F.cross_entropy(similarity.T, same)) / 2
    torch.testing.assert_close(model.loss(views, known), expected)
