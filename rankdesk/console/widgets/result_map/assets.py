"""The result map's static files: our scripts and styles, and the deck.gl bundle in the pydeck wheel."""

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
    """The inline sources that `st.components.v2.component` takes."""

    html: str
    css: str
    js: str


@cache
def scripts() -> dict[str, Path]:
    """Return the path of each script, by the name that it is served under."""
    bundle = distribution("pydeck").locate_file("pydeck/nbextension/static/index.js")
    return {path.name: path for path in sorted(STATIC.glob("*.js"))} | {BUNDLE: Path(str(bundle))}


@cache
def scripts_hash() -> str:
    """Return a hash of all the scripts. It is part of their URLs, so browsers may cache them for ever."""
    own_scripts = b"".join(path.read_bytes() for name, path in scripts().items() if name != BUNDLE)
    return hashlib.sha256(distribution("pydeck").version.encode() + own_scripts).hexdigest()[:12]


@cache
def compressed(name: str) -> bytes:
    """Return a script, gzipped."""
    return gzip.compress(scripts()[name].read_bytes(), compresslevel=3)


@cache
def component_sources() -> Sources:
    """Return the component's HTML, its CSS, and a stub of JavaScript that imports `main.js`."""
    # Streamlit runs inline code from a blob, where a relative import has nothing to be relative to.
    folder = f"${{location.origin}}{PREFIX}/scripts/{scripts_hash()}"
    return Sources(
        html=(STATIC / "shell.html").read_text("utf-8"),
        css="\n".join(path.read_text("utf-8") for path in sorted(STATIC.glob("*.css"))),
        js=f"const {{show}} = await import(`{folder}/main.js`);\nexport default show;",
    )
