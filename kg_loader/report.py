"""What a load did with every file and row."""

from dataclasses import dataclass, field


class Skip(Exception):
    """A row is left out; the message is the reason that it is counted under."""


@dataclass
class FileReport:
    path: str
    kind: str
    source: str  # The file's bare name, by which a user's own table is cited.
    release: str | None = None
    rows: int = 0
    loaded: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    first_skipped_line: dict[str, int] = field(default_factory=dict)
    # About loaded rows: how their sites were placed, and which of their values were left out.
    notes: dict[str, int] = field(default_factory=dict)

    def skip(self, reason: str, line: int) -> None:
        self.skipped[reason] = self.skipped.get(reason, 0) + 1
        self.first_skipped_line.setdefault(reason, line)

    def note(self, remark: str) -> None:
        self.notes[remark] = self.notes.get(remark, 0) + 1
