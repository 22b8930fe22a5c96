"""Generated photos, and homes that have some."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.reposts.storage import store_photos
from tests.strategies.builders import home
from tests.support.stock import add_homes


def photo(seed, size=(640, 480)):
    """Something like a room: a shaded wall, furniture and grain."""
    random = np.random.default_rng(seed)
    wall = Image.fromarray(random.integers(60, 255, (3, 4, 3), np.uint8)).resize(
        size, Image.Resampling.BICUBIC
    )
    pen = ImageDraw.Draw(wall)
    for number in range(14):
        corner = random.random(2) * size
        box = [*corner.tolist(), *(corner + random.uniform(0.05, 0.35, 2) * size).tolist()]
        (pen.ellipse if number % 3 else pen.rectangle)(box, tuple(random.integers(255, size=3).tolist()))
    grain = Image.fromarray(random.integers(255, size=(*size[::-1], 3), dtype=np.uint8))
    return Image.blend(wall.filter(ImageFilter.BoxBlur(1)), grain, 0.06)


def photo_folder(folder, home_id):
    folder.mkdir()
    photo(0, (64, 48)).save(folder / f"{home_id}.jpg")
    return folder


def add_photos(desk, hashes):
    with desk.write(SYSTEM, "import", "Added photos") as write:
        store_photos(write, hashes)


def add_copy(desk, name):
    """Store a home and a re-post of it, and give the re-post's id."""
    ids = f"{name}-a", f"{name}-b"
    add_homes(desk, [home(one, address=f"1 {name} St") for one in ids])
    add_photos(desk, {one: [1] for one in ids})
    return ids[1]
