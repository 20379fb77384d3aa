import json
import zipfile

import pytest

from cypher import dump
from phoskg import PhosKGError

ADDITIONS = r"""MATCH (site:Psite {id: $site}) SET site.note = 'mine', site:Favourite
CREATE (site)-[:`SEEN ``IN`` \u00e9` {on: date('2026-02-03'), rounds: [1, 2]}]->(run:Experiment:`My label` {
  name: 'a "quoted"\nline', big: 9007199254740993, whole: 2.0, odd: 0.0 / 0.0, none: [], raw: $raw, `a key`: true,
  at: datetime('2026-10-25T02:30:00.123456789+01:00[Europe/Berlin]'), fixed: datetime('2026-01-01T00:00-03:30'),
  local: localdatetime('2026-01-01T01:02:03'), clock: time('10:00+02:00'), alarm: localtime('07:00'),
  took: [duration('P1M2DT3.5S'), duration('-PT0.5S')], place: point({latitude: 1.5, longitude: 2}),
  spot: point({x: 1, y: 2, z: 3})
}), (run)-[:REPEATS]->(run), (run)-[:REPEATS]->(run), ()"""
RULES = "SHOW INDEXES YIELD name, type, properties WHERE type <> 'LOOKUP' RETURN * ORDER BY name"
AS_TEXT = """MATCH (n:Experiment) UNWIND keys(n) AS key WITH n, key WHERE key <> 'raw' AND NOT n[key] IS :: LIST<ANY>
RETURN key, toString(n[key]) AS text, valueType(n[key]) AS type ORDER BY key"""


def files(kg):
    root = kg.settings.home / "runs"
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def as_own_server(kg, like, home):
    return like(kg, home=home, neo4j_uri=kg.login().uri, neo4j_password=kg.login().password)


def test_a_backup_carries_everything_to_a_new_home(live, like, new_home, snapshot, cli, tmp_path):
    with live.database() as db:
        db.write(ADDITIONS, site=live.query("top-sites", disease="MESH:SYN0000").site[0], raw=b"\0\xff")
        db.write("CREATE INDEX my_index IF NOT EXISTS FOR (n:Experiment) ON (n.name)")
    live.retrain()
    backup, new = tmp_path / "my backup.zip", new_home("restored")
    assert cli(live, "db", "backup", backup).returncode == 0
    assert "is live" in cli(new, "db", "restore", backup).stdout
    assert snapshot(new) == snapshot(live) and files(new) == files(live) and new.history() == live.history()
    with live.database() as old, new.database() as db:
        assert db.read(RULES) == old.read(RULES) and db.read(AS_TEXT) == old.read(AS_TEXT) and db.state() == old.state()
        old.write("DROP INDEX my_index")
    assert new.retrain()["outcome"] == "unchanged" and len(new.search("synthetic"))

    for kg, arguments in (live, ["backup", backup]), (new, ["restore", backup]):
        result = cli(kg, "db", *arguments)
        assert result.returncode == 2 and "--overwrite" in result.stderr
    with pytest.raises(PhosKGError, match="did not write"):
        as_own_server(new, like, tmp_path / "home").restore(backup, overwrite=True)
    assert snapshot(new) == snapshot(live)
    new.server.stop()


def test_a_killed_restore_shows_nothing_and_the_next_mends_it(live, like, snapshot, sources, monkeypatch, tmp_path):
    kg = as_own_server(live, like, live.settings.home)
    kg.backup(backup := tmp_path / "backup.zip")
    before = snapshot(kg)

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(dump, "_add_rule", die)
        kg.restore(backup, overwrite=True)
    assert not kg.status()["run"]
    for action in lambda: kg.load(sources), lambda: kg.backup(backup, overwrite=True), kg.train:
        with pytest.raises(PhosKGError, match="restore"):
            action()
    kg.restore(backup, overwrite=True)
    assert snapshot(kg) == before and kg.runs()[0]["live"]


def test_a_damaged_or_newer_backup_changes_nothing(live, tmp_path):
    live.backup(backup := tmp_path / "backup.zip")
    content = backup.read_bytes()
    for broken in content[:-500], content[:3000] + bytes(50) + content[3050:]:
        backup.write_bytes(broken)
        with pytest.raises(PhosKGError, match=r"no whole|damaged"):
            live.restore(backup, overwrite=True)
    with zipfile.ZipFile(backup, "w") as archive:
        archive.writestr("phoskg-backup.json", json.dumps({"database": 999}))
        archive.writestr("graph.jsonl", "")
    with pytest.raises(PhosKGError, match="newer PhosKG"):
        live.restore(backup, overwrite=True)
    assert live.status()["complete"] and live.runs()[0]["live"]
