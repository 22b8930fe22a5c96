"""`rankdesk demo`."""

from typing import Annotated

import typer

from rankdesk.actors import local_actor
from rankdesk.cli.shared import say
from rankdesk.startup import open_desk


def demo(remove: Annotated[bool, typer.Option("--remove", help="Remove it instead.")] = False) -> None:
    """Add the generated demo market to a database that has no homes."""
    from rankdesk.demo import DEMO_MARKET, add_demo, remove_demo

    with open_desk() as desk:
        (remove_demo if remove else add_demo)(desk, local_actor())
    say(f"{'Removed' if remove else 'Added'} {DEMO_MARKET}.")
