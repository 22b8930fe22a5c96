"""Settings, read from `RANKDESK_*` environment variables."""

from datetime import time, timedelta
from pathlib import Path
from typing import Annotated, Literal, Self

import platformdirs
from pydantic import Field, FilePath, HttpUrl, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from rankdesk.core.errors import validating


class Settings(BaseSettings):
    """The settings of one installation. Each field is read from `RANKDESK_` plus its name in capitals."""

    model_config = SettingsConfigDict(env_prefix="RANKDESK_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("rankdesk", appauthor=False))
    database_url: SecretStr | None = None
    geocoder: str | None = None
    geocoder_options: dict[str, str | float] = Field(default_factory=dict, repr=False)
    tile_url: str = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
    tile_attribution: str = "© OpenStreetMap contributors"
    jobs: bool = True
    jobs_at: time = time(3)
    retention_days: int = Field(default=400, ge=1, le=36_500)
    rpv_source: Literal["auto", "events", "traffic", "clickhouse"] = "auto"
    clickhouse_url: SecretStr | None = None
    clickhouse_database: str | None = None
    clickhouse_table: str = "ecommerce_purchases_item_id_report"
    clickhouse_id_column: str = "itemId"
    clickhouse_views_column: str = "itemsViewed"
    clickhouse_revenue_column: str = "itemRevenue"
    clickhouse_date_column: str = "date"
    search_backend: Literal["memory", "opensearch"] = "memory"
    opensearch_url: SecretStr | None = None
    opensearch_index: str = Field(default="rankdesk-homes", pattern=r"^[a-z0-9][a-z0-9_-]{0,99}$")
    opensearch_ca_file: FilePath | None = None
    opensearch_shards: int = Field(default=1, ge=1, le=1024)
    opensearch_stale_seconds: float = Field(default=900, gt=0)
    public_url: HttpUrl | None = None
    public_attributes: Annotated[frozenset[str], NoDecode] = frozenset()
    sign_in_hours: float = Field(default=7 * 24, gt=0, le=365 * 24)
    oidc_issuer: HttpUrl | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None

    @property
    def sign_in_length(self) -> timedelta:
        return timedelta(hours=self.sign_in_hours)

    @property
    def public_origin(self) -> str | None:
        """The public address as browsers write it in an Origin header."""
        return str(self.public_url).rstrip("/") if self.public_url else None

    @field_validator("public_url")
    @classmethod
    def _require_bare_origin(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.path != "/" or url.query or url.fragment or url.username):
            raise ValueError("should be a site's address with no path, such as https://ranking.example.com")
        return url

    @field_validator("public_attributes", mode="before")
    @classmethod
    def _split_at_commas(cls, names: object) -> object:
        return {name.strip() for name in names.split(",")} if isinstance(names, str) else names

    @field_validator("jobs_at")
    @classmethod
    def _refuse_time_zone(cls, at: time) -> time:
        if at.tzinfo:
            raise ValueError("should be a time such as 03:00, with no zone: each market uses its own")
        return at

    @model_validator(mode="after")
    def _require_complete_oidc(self) -> Self:
        oidc_fields = ("oidc_issuer", "oidc_client_id", "oidc_client_secret")
        missing = [
            f"RANKDESK_{name.upper()}" for name in (*oidc_fields, "public_url") if not getattr(self, name)
        ]
        if missing and any(getattr(self, name) for name in oidc_fields):
            raise ValueError(f"single sign-on also needs {', '.join(missing)}")
        return self

    @model_validator(mode="after")
    def _require_opensearch_url(self) -> Self:
        if self.search_backend == "opensearch" and not self.opensearch_url:
            raise ValueError("answering from OpenSearch also needs RANKDESK_OPENSEARCH_URL")
        return self


def load_settings() -> Settings:
    """Read the settings from the environment. Raises `InvalidError` for a bad value."""
    with validating("A RANKDESK_ environment variable"):
        return Settings()
