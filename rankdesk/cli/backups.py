"""`rankdesk backup` and `rankdesk restore`: save the whole database in one file, and load it again."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rankdesk.cli.progress import progress_bar
from rankdesk.cli.shared import say
from rankdesk.core.actors import local_actor
from rankdesk.store.startup import open_desk
from strategies.base.phrases import count_noun

if TYPE_CHECKING:
    from rankdesk.admin.backups.archive import Manifest

File = Annotated[Path, typer.Argument(metavar="FILE", help="Such as rankdesk-backup.zip.", readable=False)]


def backup(
    file: File,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace FILE even if it is not an earlier backup.")
    ] = False,
) -> None:
    """Save everything in one file, while Rankdesk runs or not."""
    from rankdesk.admin.backups.saving import back_up

    with open_desk() as desk, progress_bar() as progress:
        manifest = back_up(desk, local_actor(), file, overwrite=overwrite, progress=progress)
    say(f"Saved {_contents(manifest)} in {file}. It holds password hashes and secrets: keep it private.")


def restore(
    file: File,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a database that is in use. What it holds is lost.")
    ] = False,
) -> None:
    """Put a backup in the place of all that the database holds."""
    from rankdesk.admin.backups import restoring

    with open_desk() as desk, progress_bar() as progress:
        manifest = restoring.restore(desk, local_actor(), file, overwrite=overwrite, progress=progress)
    say(f"Restored {_contents(manifest)}, as of {manifest.made_at.astimezone():%Y-%m-%d %H:%M %Z}.")


def _contents(manifest: "Manifest") -> str:
    return (
        f"{count_noun(manifest.tables['homes'].rows, 'home')} and all else "
        f"({count_noun(manifest.rows, 'row')})"
    )
