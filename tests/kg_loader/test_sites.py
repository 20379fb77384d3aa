import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg_loader.proteome import Protein, Proteome
from kg_loader.report import Skip
from kg_loader.sites import AMBIGUOUS, MISMATCH, UNVERIFIED, Mention, SiteResolver


def filler(length, seed):
    return "".join(random.Random(seed).choices("ACDEFGHIKLMNPQRVW", k=length))


# S31 lies before an exon (41 to 70) that the isoform lacks, Y56 in it, and T91 after it.
START, EXON, END = (
    f"M{filler(29, 1)}S{filler(9, 2)}",
    f"{filler(15, 3)}Y{filler(14, 4)}",
    f"{filler(20, 5)}T{filler(20, 6)}",
)
CANONICAL, ISOFORM = START + EXON + END, START + END + f"{filler(10, 7)}S{filler(10, 8)}"


def flank(sequence, position):
    return ("_" * 7 + sequence + "_" * 7)[position - 1 : position + 14]


def resolver(*more):
    proteome = Proteome()
    for protein in (
        Protein("P00001", CANONICAL, "A protein", "NEW1", "human", ["OLD1", "TWICE"]),
        Protein("P00001-2", ISOFORM, organism="human"),
        Protein("P00002", "MSK" + filler(30, 9), "Histone H9", "H9", "human", ["TWICE"]),
        Protein("Q00001", "MAA" + CANONICAL[1:], "A protein", "New1", "mouse"),
        *more,
    ):
        proteome.add(protein)
    return SiteResolver(proteome)


@pytest.mark.parametrize(
    ("mention", "site"),
    [
        (Mention(31, "S", "P00001"), "P00001_S31"),
        (Mention(31, "", "sp|p00001|NEW1_HUMAN"), "P00001_S31"),
        (Mention(61, "T", "P00001-2"), "P00001_T91"),
        (Mention(92, "S", "P00001-2"), "P00001-2_S92"),
        (Mention(30, "S", "P00001", flank=flank(CANONICAL, 31)), "P00001_S31"),
        (Mention(7, "T", "P00001", flank=flank(CANONICAL, 91)), "P00001_T91"),
        (Mention(5, "Y", "P00001-7", flank=flank(CANONICAL, 56)), "P00001_Y56"),
        (Mention(31, "S", "P00001", flank="W" + flank(CANONICAL, 31)[1:]), "P00001_S31"),
        (Mention(9, "S", "NP_000001", "NEW1", flank(CANONICAL, 31)), "P00001_S31"),
        (Mention(31, "S", gene="old1"), "P00001_S31"),
        (Mention(33, "S", gene="NEW1", organism="Mus musculus"), "Q00001_S33"),
        (Mention(1, "S", "P00002"), "P00002_S2"),
    ],
)
def test_it_finds_the_site(mention, site):
    assert resolver().resolve(mention).site.id == site


@pytest.mark.parametrize(
    ("mention", "reason"),
    [
        (Mention(30, "S", "P00001"), MISMATCH),
        (Mention(31, "T", "P00001"), MISMATCH),
        (Mention(9999, "S", "P00001"), MISMATCH),
        (Mention(31, "S", "P00001", flank="WWWWWWWSWWWWWWW"), MISMATCH),
        (Mention(31, "S", "P00001", flank=flank(CANONICAL, 91)), "not centred"),
        (Mention(3, "K", "P00002"), "not on S, T or Y"),
        (Mention(31, "S", "P00001", organism="mouse"), "another species"),
        (Mention(31, "S", gene="TWICE"), "several genes"),
        (Mention(31, "S", gene="NOBODY"), "not among"),
        (Mention(31, "S", "NONSENSE"), "no known accession"),
    ],
)
def test_it_says_why_not(mention, reason):
    with pytest.raises(Skip, match=reason):
        resolver().resolve(mention)


def test_a_rodent_site_without_a_sequence_is_not_moved_to_the_human_protein():
    found = resolver().resolve(Mention(31, "S", "Q99999", "New1", flank(CANONICAL, 31), "rat"))
    assert (found.site.id, found.how) == ("Q99999_S31", UNVERIFIED)


def test_a_flank_in_a_repeat_is_not_guessed():
    repeats = "M" + (filler(10, 1) + "S" + filler(9, 2)) * 3
    sites = resolver(Protein("P00003", repeats))
    assert sites.resolve(Mention(32, "S", "P00003", flank=flank(repeats, 32))).site.position == 32
    with pytest.raises(Skip, match=AMBIGUOUS):
        sites.resolve(Mention(40, "S", "P00003", flank=flank(repeats, 32)))


def test_flanks_teach_the_numbering_of_rows_without_one():
    sites = resolver()
    sites.resolve(Mention(16, "S", "P00001", flank=flank(CANONICAL, 31)))
    assert sites.resolve(Mention(76, "T", "P00001")).site.id == "P00001_T91"
    sites.resolve(Mention(61, "T", "P00001-2", flank=flank(ISOFORM, 61)))
    assert sites.resolve(Mention(61, "T", gene="NEW1")).site.id == "P00001_T91"


@given(st.text("ASTYG", min_size=1, max_size=60), st.integers(1, 70), st.sampled_from("STY"), st.integers(0, 60))
def test_a_resolved_site_has_its_residue_at_its_position(sequence, position, residue, flank_at):
    sites = resolver(Protein("P00003", sequence), Protein("P00003-2", sequence[5:] + "GS"))
    window = flank(sequence, flank_at) if 0 < flank_at <= len(sequence) else ""
    for accession in "P00003", "P00003-2":
        try:
            found = sites.resolve(Mention(position, residue, accession, flank=window))
        except Skip:
            continue
        for site in found.site, found.placed:
            assert sites.proteome.proteins[site.protein].sequence[site.position - 1] == residue
