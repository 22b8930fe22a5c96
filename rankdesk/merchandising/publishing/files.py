"""Export strategies to JSON files, and validate and import such files."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from rankdesk.core.actors import Actor
from rankdesk.core.errors import RankdeskError, validation_faults
from rankdesk.merchandising.publishing.versions import (
    Identity,
    create_strategy,
    require_editable,
    save_version,
)
from rankdesk.store.catalog.learned import model_keys, validate_imported_models
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Desk
from strategies.index.learned.model import Model
from strategies.strategy import Strategy

FORMAT = 1
MAX_FILE_BYTES = 10_000_000


class StrategyFile(Identity):
    """The content of an exported strategy file, with any learned models that its signals use."""

    format: int
    settings: Strategy
    models: tuple[Model, ...] = ()


@dataclass(frozen=True)
class ImportPlan:
    """A file that can be imported. `existing` is the newest version of the strategy with its name, if any."""

    file: StrategyFile
    existing: Version | None

    @property
    def changes_settings(self) -> bool:
        return not self.existing or self.existing.strategy != self.file.settings

    @property
    def outcome(self) -> str:
        """What the import would leave, such as "version 3 of onion" or "a new strategy, onion"."""
        if not self.existing:
            return f"a new strategy, {self.file.name}"
        return f"version {self.existing.number + self.changes_settings} of {self.existing.name}"


def export_text(version: Version, models: Mapping[str, Model] | None = None) -> str:
    """Return a version as the JSON text of a strategy file.

    Every setting is written out, so that a later change of defaults cannot change what a file means.
    """
    file: dict[str, Any] = {
        "format": FORMAT,
        "name": version.name,
        "description": version.description,
        "settings": version.strategy.model_dump(mode="json"),
    }
    if keys := model_keys(version.strategy):
        file["models"] = [(models or {})[key].model_dump(mode="json") for key in keys]
    return json.dumps(file, indent=2) + "\n"


def file_name(version: Version) -> str:
    return re.sub(r"\W+", "-", version.name).strip("-") + f"-v{version.number}.json"


def read_file(content: bytes, name: str | None = None) -> StrategyFile:
    """Parse and validate a strategy file. A `name` replaces the one in the file."""
    if len(content) > MAX_FILE_BYTES:
        raise RankdeskError("The file is over 10 MB, far larger than any strategy.")
    try:
        file = json.loads(content, object_pairs_hook=_reject_duplicate_keys)
    except json.JSONDecodeError as error:
        cause = (
            f"line {error.lineno}, column {error.colno}: {error.msg}" if error.doc.strip() else "it is empty"
        )
        raise RankdeskError(f"The file is not JSON: {cause}.") from None
    except UnicodeDecodeError:
        raise RankdeskError("The file is not UTF-8 text. Save it as UTF-8 and try again.") from None
    except (RecursionError, ValueError):
        raise RankdeskError(
            "The file is not a strategy: it nests too deeply or holds too long a number."
        ) from None
    if not isinstance(file, dict) or "format" not in file:
        raise RankdeskError(f'The file is not an exported strategy: it has no "format": {FORMAT} at its top.')
    if str(file["format"]).removesuffix(".0") != str(FORMAT):
        raise RankdeskError(
            f"The file is in format {json.dumps(file['format'])[:20]}, and this Rankdesk reads "
            f"format {FORMAT}. If a newer Rankdesk wrote it, upgrade this one."
        )
    try:
        return StrategyFile.model_validate(file if name is None else file | {"name": name})
    except ValidationError as error:
        faults = "; ".join(_describe_fault(path, rule) for path, rule in validation_faults(error))
        raise RankdeskError(f"The strategy in the file is not valid: {faults}.") from None


def _describe_fault(path: tuple[int | str, ...], rule: str) -> str:
    """Describe a validation error. Signals and rings are numbered from 1, as a person would count them."""
    match path:
        case ("settings", "signals", int(index), *rest):
            parts = [f"signal {index + 1}", ".".join(map(str, rest[1:]))]  # rest[0] is the signal's kind
        case ("settings", "onion", "rings", int(index), *rest):
            parts = [f"ring {index + 1}", ".".join(map(str, rest))]
        case _:
            parts = [".".join(map(str, path))]
    if rule.startswith("extra inputs"):
        rule = "is not a known key"
    return f"{', '.join(filter(None, parts))}: {rule}"


def plan_import(registry: StrategyRegistry, file: StrategyFile) -> ImportPlan:
    """Check that a file can be imported, and find the strategy that it would add a version to."""
    validate_imported_models(file.settings, file.models)
    plan = ImportPlan(file, registry.latest_named(file.name))
    if plan.existing and plan.changes_settings:
        require_editable(plan.existing)
    return plan


def import_strategy(desk: Desk, actor: Actor, plan: ImportPlan) -> Version:
    """Save a file as a new strategy, or as the next version of the one with its name. It is not published."""
    actor.require_write("strategy")
    file, note = plan.file, "Imported from a file"
    if not plan.existing:
        return create_strategy(
            desk, actor, file.name, file.settings, description=file.description, note=note, models=file.models
        )
    if not plan.changes_settings:
        return plan.existing
    return save_version(
        desk,
        actor,
        plan.existing,
        file.settings,
        description=file.description or None,
        note=note,
        models=file.models,
    )


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise RankdeskError(
                f"The file gives {json.dumps(key)[:60]} twice in one place. Keep one of them."
            )
    return dict(pairs)
