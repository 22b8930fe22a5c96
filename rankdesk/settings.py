"""Settings, read from `RANKDESK_*` environment variables."""

from pathlib import Path

import platformdirs
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from rankdesk.errors import validating


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RANKDESK_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("rankdesk", appauthor=False))
    database_url: SecretStr | None = None
    geocoder: str | None = None
    geocoder_options: dict[str, str | float] = Field(default_factory=dict, repr=False)
    tile_url: str = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
    tile_attribution: str = "© OpenStreetMap contributors"


def load_settings() -> Settings:
    with validating("A RANKDESK_ environment variable"):
        return Settings()
