"""The named queries: `.cypher` files that run as they are in any client, given ids as parameters."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class NamedQuery:
    name: str
    text: str

    @property
    def about(self) -> str:
        return self.text.partition("\n")[0].removeprefix("// ")

    @property
    def parameters(self) -> list[str]:
        return sorted(set(re.findall(r"\$(\w+)", self.text)))

    @property
    def columns(self) -> list[str]:
        """Those that its last clause names with AS."""
        return re.findall(r"\bAS (\w+)", self.text.rpartition("\nRETURN ")[2])


@cache
def named_queries() -> dict[str, NamedQuery]:
    files = sorted(Path(__file__).with_name("queries").glob("*.cypher"))
    return {file.stem: NamedQuery(file.stem, file.read_text(encoding="utf-8")) for file in files}
