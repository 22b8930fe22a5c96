"""A real Chromium that reaches loopback only, for tests and benchmarks."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    # Only WebGL goes through the emulated graphics card; the rest is far quicker without it.
    "--disable-gpu-compositing",
    "--disable-gpu-rasterization",
    "--disable-accelerated-2d-canvas",
    "--font-render-hinting=none",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Fails every request that is not to loopback. Playwright's routing would also turn the cache off.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@contextmanager
def chromium(*flags, **options):
    """A laptop-sized window with a fresh profile. Unlike a private one, it keeps scripts it has compiled."""
    with sync_playwright() as playwright:
        window = playwright.chromium.launch_persistent_context(
            "",
            executable_path=shutil.which("chromium-headless-shell") or shutil.which("chromium"),
            args=[*FLAGS, *flags],
            **{"viewport": {"width": 1366, "height": 768}} | options,
        )
        yield window
        window.close()
