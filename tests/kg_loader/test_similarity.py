import random

import pytest
from Bio import Align

from kg_loader.similarity import NEAREST_SITES, identities, similar_diseases, similar_sites


def window(seed):
    return "".join(random.Random(seed).choices("ACDEFGHIKLMNPQRSTVWY", k=71))


def test_identity_is_that_of_a_global_alignment():
    first = window(1)
    second = first[4:30] + "WW" + first[32:] + "ACDE"
    alignment = Align.PairwiseAligner(scoring="blastp").align(first, second)[0]
    assert identities(first, [second]) == [pytest.approx(alignment.counts().identities / alignment.length)]


def test_only_like_windows_are_linked_and_padding_is_no_likeness():
    windows = [window(1), window(2), window(1)[:50] + window(3)[50:], *("_" * 35 + window(n)[:36] for n in (4, 5))]
    found = similar_sites(windows)
    assert list(zip(found.source, found.target)) == [(0, 2), (2, 0)]


def test_a_site_keeps_its_nearest_twenty():
    assert similar_sites([window(1)] * 30).groupby("source").size().tolist() == [NEAREST_SITES] * 30


def test_disease_similarity_is_wangs():
    found = similar_diseases([["C1.1"], ["C1.2"], ["C2"], ["C1.1/C9"], []], {})
    similarity = {(row.source, row.target): row.similarity for row in found.itertuples()}
    assert similarity == pytest.approx({(0, 1): 1 / 3, (0, 3): 2.25 / 3.25, (1, 3): 0.75 / 3.25}, abs=1e-4)
