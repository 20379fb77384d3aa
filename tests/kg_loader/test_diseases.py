import pytest

from kg_loader.diseases import DiseaseMatcher, Term

TERMS = [
    Term("MESH:D1", "Wobble Disease", ["Shared Name", "WD"], other_ids=["OMIM:1"]),
    Term("MESH:D2", "Elbow Neoplasms", ["Shared Name", "Funny Bone Cancer"]),
    Term("MESH:D3", "Anemia, Purple"),
    Term("MESH:D4", "Neoplasms"),
    Term("MESH:D5", "Stroke"),
    Term("MESH:D6", "Microwobblia"),
    Term("MESH:D009203", "Myocardial Infarction"),
]


def match(name, source="", **overrides):
    return DiseaseMatcher({term.id: term for term in TERMS}, overrides).match(name, source)


@pytest.mark.parametrize(
    ("name", "id", "how"),
    [
        ("wobble\u2019s disease", "MESH:D1", "name"),
        ("elbow cancer", "MESH:D2", "name"),
        ("purple anaemia", "MESH:D3", "name"),
        ("cancer of the funny bone", "MESH:D2", "synonym"),
        ("woblle disease", "MESH:D1", "spelling"),
        ("familial wobble disease type 3", "MESH:D1", "broader"),
        ("invasive elbow adenocarcinoma", "MESH:D2", "broader"),
        ("mesh:d1", "MESH:D1", "id"),
        ("OMIM:1", "MESH:D1", "id"),
    ],
)
def test_it_matches(name, id, how):
    assert match(name)[:2] == (id, how)


@pytest.mark.parametrize("name", ["heat stroke", "non-elbow cancer", "knee cancer", "macrowobblia", "MESH:D999", "?"])
def test_it_does_not_stretch(name):
    assert match(name).id is None


def test_two_meanings_are_listed_and_never_guessed():
    assert match("shared name") == (None, "ambiguous", ("MESH:D1", "MESH:D2"))
    assert match("WD") == (None, "unmatched", ("MESH:D1",))


def test_psps_abbreviations_hold_for_psp_alone_and_users_override_them():
    assert match("MI", "PSP").id == "MESH:D009203"
    assert match("MI", "my_table").id is None
    assert match("MI", "PSP", mi="MESH:D5")[:2] == ("MESH:D5", "your table")
    assert match("stroke", stroke=None).id is None


def test_our_table_never_names_a_term_that_is_not_loaded():
    assert match("ALS").id is None
