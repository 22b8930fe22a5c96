"""The files that the browser runs: ours, and the deck.gl bundle inside the pydeck wheel."""

import gzip
import hashlib
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import TypedDict

PREFIX = "/result-map"
STATIC = Path(__file__).with_name("static")
BUNDLE = "deck.js"


class Sources(TypedDict):
    html: str
    css: str
    js: str


@cache
def scripts() -> dict[str, Path]:
    """By the name they are served under."""
    bundle = distribution("pydeck").locate_file("pydeck/nbextension/static/index.js")
    return {path.name: path for path in sorted(STATIC.glob("*.js"))} | {BUNDLE: Path(str(bundle))}


@cache
def edition() -> str:
    """Part of every script's address. It changes when any of them does, so browsers may keep them."""
    ours = b"".join(path.read_bytes() for name, path in scripts().items() if name != BUNDLE)
    return hashlib.sha256(distribution("pydeck").version.encode() + ours).hexdigest()[:12]


@cache
def compressed(name: str) -> bytes:
    return gzip.compress(scripts()[name].read_bytes(), compresslevel=3)


@cache
def component_sources() -> Sources:
    # Streamlit runs inline code from a blob, where a relative import has nothing to be relative to.
    folder = f"${{location.origin}}{PREFIX}/scripts/{edition()}"
    return Sources(
        html=(STATIC / "shell.html").read_text("utf-8"),
        css="\n".join(path.read_text("utf-8") for path in sorted(STATIC.glob("*.css"))),
        js=f"const {{show}} = await import(`{folder}/main.js`);\nexport default show;",
    )
