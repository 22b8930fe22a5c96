"""Working out what a form changes, without undoing what someone else saved meanwhile."""

from collections.abc import Callable, Mapping
from typing import Any

from rankdesk.errors import ConflictError
from strategies.phrases import listing


def differences(
    present: Mapping[str, Any],
    wanted: Mapping[str, Any],
    seen: Mapping[str, Any],
    label: Callable[[str], str],
) -> dict[str, Any]:
    """The wanted values that need writing. `seen` holds those that the editor was shown.

    A value left as it was shown is not written, and one that someone else has changed since is refused.
    """
    changed = {
        name: value for name, value in wanted.items() if value not in (present[name], seen.get(name, ...))
    }
    if clashes := [name for name in changed if seen.get(name, present[name]) != present[name]]:
        now = listing(
            [f"{label(name)} to {'unknown' if present[name] is None else present[name]}" for name in clashes]
        )
        raise ConflictError(f"Nothing was saved, because someone has since changed the {now}.")
    return changed
