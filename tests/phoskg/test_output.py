import sys

from phoskg.output import print_table

ROWS = [{"site": "SYN00001-8_S202", "reason": "a long sentence\x1b " * 9, "score": 0.5}, {"site": "SYN00002_T1"}]


def test_a_table_has_one_line_a_row_unless_the_terminal_is_too_narrow(capsys, monkeypatch):
    print_table(list(ROWS[0]), ROWS)
    assert len(capsys.readouterr().out.splitlines()) == 3
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_table(list(ROWS[0]), ROWS)
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == ["site             score", "SYN00001-8_S202  0.500"] and lines[-1] == "SYN00002_T1"
    assert "".join(lines).count("sentence") == 9 and max(map(len, lines)) <= 60 and "\x1b" not in "".join(lines)
