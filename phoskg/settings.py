"""Settings, from the environment or from `name=value` pairs."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from cypher.errors import PhosKGError
from ml.settings import TrainingSettings


class Settings(BaseSettings, TrainingSettings):
    model_config = SettingsConfigDict(
        env_prefix="PHOSKG_", env_nested_delimiter="__", env_ignore_empty=True, populate_by_name=True, extra="forbid"
    )

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("phoskg"), description="database and runs")
    cache: Path = Field(
        default_factory=lambda: platformdirs.user_cache_path("phoskg"), description="jars and embeddings"
    )
    cache_gb: PositiveFloat = Field(5, description="embeddings kept between runs")
    keep_runs: PositiveInt | None = Field(
        None, description="`retrain` deletes older runs than so many; by default none"
    )
    cluster: str | None = Field(None, description="address of a Dask scheduler for scans, ranking and folds")
    neo4j_uri: str | None = Field(None, validation_alias="NEO4J_URI", description="your own server")
    neo4j_username: str = Field("neo4j", validation_alias="NEO4J_USERNAME", description="on your own server")
    neo4j_password: SecretStr | None = Field(None, validation_alias="NEO4J_PASSWORD", description="on your own server")
    neo4j_database: str | None = Field(None, validation_alias="NEO4J_DATABASE", description="on your own server")
    maven_url: str | None = Field(None, description="a mirror to fetch Neo4j from, in place of Maven Central")
    heap_mb: int = Field(1536, ge=256, description="the embedded server's heap")
    page_cache_mb: int = Field(512, ge=32, description="the embedded server's page cache")
    query_seconds: PositiveFloat = Field(60, description="time limit of a query")
    query_rows: PositiveInt = Field(100_000, description="row limit of free Cypher")
    dashboard_password: SecretStr | None = Field(None, min_length=12, description="needed to listen beyond loopback")
    ptmd_url: str = Field("https://ptmd.biocuckoo.cn/Download", description="base address for `fetch`")
    ctd_url: str = Field("https://ctdbase.org/reports", description="base address for `fetch`")
    uniprot_url: str = Field("https://rest.uniprot.org/uniprotkb", description="base address for `fetch`")
    alphafold_url: str = Field("https://alphafold.ebi.ac.uk/api", description="base address for `fetch`")

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @property
    def training(self) -> TrainingSettings:
        return TrainingSettings(**self.model_dump(include=set(TrainingSettings.model_fields)))

    @property
    def chosen(self) -> dict[str, Any]:
        """The training settings that were given, and are not this machine's."""
        return self.model_dump(include=set(TrainingSettings.model_fields) - {"device"}, exclude_unset=True)


def read_settings(**values: Any) -> Settings:
    """`values` win over the environment."""
    try:
        return Settings(**values)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise PhosKGError(f"Bad setting {problems}. docs/settings.md lists them all.") from error
    except SettingsError as error:
        raise PhosKGError(f"Bad setting: {error}. Nested ones read like PHOSKG_DUAL_VIEW__HIDDEN=256.") from error


def parse_pairs(pairs: Iterable[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise PhosKGError(f"'{pair}' has no value. Write it as name=value.")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}


def nested(values: dict[str, Any]) -> dict[str, Any]:
    """`{"dual_view.hidden": 256}` as `{"dual_view": {"hidden": 256}}`."""
    tree: dict[str, Any] = {}
    for name, value in values.items():
        group, dot, key = name.partition(".")
        tree[group] = {**(tree[group] if isinstance(tree.get(group), dict) else {}), key: value} if dot else value
    return tree
