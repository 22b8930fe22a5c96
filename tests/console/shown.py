"""Driving the list and the map on the search page."""

import io
import re
from urllib.parse import parse_qs, urlencode, urlsplit

import numpy as np
from PIL import Image
from playwright.sync_api import expect

MARKERS = """(nodes) => nodes.map((node) => {
    const {x, y, width} = node.getBoundingClientRect();
    const {count, rank} = node.dataset;
    const at = [x + width / 2, y + width / 2];
    // A pin is a rotated square with three round corners. Its point is the bottom left one.
    const angle = ((135 + parseFloat(getComputedStyle(node, "::before").rotate)) * Math.PI) / 180;
    const point = [Math.cos(angle), Math.sin(angle)].map((part, axis) => at[axis] + part * width * 0.707);
    return {at, point, width, count: +count, rank: +rank, text: node.textContent, kind: node.classList[1]};
})"""


class Shown:
    """The component, as a user reaches it."""

    def __init__(self, page, server, **search):
        self.page = page
        page.goto(f"{server.url}/?{urlencode({'market': 'Town'} | search)}")
        self.map, self.rows = page.locator(".results .map"), page.locator(".results .list .rows .row")
        self.rest()

    def rest(self):
        expect(self.map).to_have_attribute("data-moving", "false")

    def drawn(self, layers):
        expect(self.map).to_have_attribute("data-drawn", layers)

    def press(self, name, times=1):
        self.map.get_by_role("button", name=name).click(click_count=times)
        self.rest()

    def leave(self):
        self.page.mouse.move(0, 0)

    def markers(self):
        self.leave()
        return self.map.locator(".marker").evaluate_all(MARKERS)

    def dots(self, layer):
        """The screen positions at which the lines from moved pins end."""
        box, path = self.map.bounding_box(), self.map.locator(f"{layer} .spots").get_attribute("d")
        return [(box["x"] + float(x), box["y"] + float(y)) for x, y in re.findall(r"M(\S+) (\S+?)h", path)]

    def on_screen(self, latitudes, longitudes):
        box, (south, west, north, east) = self.map.bounding_box(), self.bounds
        top, bottom, own = (np.arcsinh(np.tan(np.radians(one))) for one in (north, south, latitudes))
        across, down = (longitudes - west) / (east - west), (top - own) / (top - bottom)
        return np.column_stack([box["x"] + across * box["width"], box["y"] + down * box["height"]]).tolist()

    def pin(self, rank):
        return self.map.locator(f'.ranked[data-rank="{rank}"]')

    def row(self, rank):
        return self.page.locator(f'.results .list .row[data-rank="{rank}"]')

    def expect_order(self, ids):
        for rank in (1, len(ids)):
            expect(self.rows.nth(rank - 1)).to_have_attribute("data-home", ids[rank - 1])
        assert self.rows.evaluate_all("(rows) => rows.map((row) => row.dataset.home)") == ids

    def expect_in_sight(self, locator, frame):
        self.rest()
        inner, outer = locator.bounding_box(), frame.bounding_box()
        for start, length in (("x", "width"), ("y", "height")):
            assert -1 <= inner[start] - outer[start] <= outer[length] - inner[length] + 1

    @property
    def zoom(self):
        return float(self.map.get_attribute("data-zoom"))

    @property
    def bounds(self):
        return [float(edge) for edge in self.map.get_attribute("data-bounds").split(",")]

    @property
    def link(self):
        return {name: values[0] for name, values in parse_qs(urlsplit(self.page.url).query).items()}

    def pixels(self):
        """The map under the markers, as rows of red, green and blue."""
        shot = self.map.screenshot(style=".ground, footer { visibility: hidden }")
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), int).reshape(-1, 3)
