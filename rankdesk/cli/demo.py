"""`rankdesk demo`: adds or removes a generated demo market."""

from enum import StrEnum
from typing import Annotated

import typer

from rankdesk.cli.shared import say
from rankdesk.core.actors import local_actor
from rankdesk.store.startup import open_desk
from strategies.base.phrases import join_with_and


class City(StrEnum):
    nashville = "nashville"
    bengaluru = "bengaluru"


def demo(
    city: Annotated[
        City | None,
        typer.Argument(
            help="nashville (nightly homes) unless given, or bengaluru (monthly rooms).", case_sensitive=False
        ),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove it instead; with no city, both.")] = False,
) -> None:
    """Add a generated demo market to a database that has no real homes."""
    from rankdesk.admin.demo.markets import DEMOS, add_demo, remove_demo

    with open_desk() as desk:
        if remove:
            say(f"Removed {join_with_and(remove_demo(desk, local_actor(), DEMOS[city] if city else None))}.")
        else:
            add_demo(desk, local_actor(), chosen := DEMOS[city or City.nashville])
            say(f"Added {chosen.name}: {chosen.about}, all made up.")
