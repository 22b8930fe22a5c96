"""Repost matching: how its time scales, what it adds to a write, and how robust the photo hash is.

python -m benchmarks.reposts
"""

import io
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import imagehash
import numpy as np
from PIL import Image

from benchmarks.scratch import scratch_home
from rankdesk.admin.demo import bengaluru
from rankdesk.core.actors import SYSTEM
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.kinds.photos.folder import import_photo_folder
from rankdesk.ingest.kinds.photos.importer import import_photos
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.reposts.addresses import normalize_address
from rankdesk.inventory.reposts.matching import Listing, find_copies
from rankdesk.inventory.reposts.pictures import MAX_HAMMING_DISTANCE
from rankdesk.store.startup import open_desk
from tests.inventory.reposts.photos import photo

PHOTOS = 8


def time_matching(homes: int, homes_per_address: int) -> None:
    """Time matching generated homes.

    Each has a photo of its building's lobby, and one in twenty is a copy of the one before, with hashes two
    bits off.
    """
    hashes = np.random.default_rng(1).integers(-(2**63), 2**63, (homes, PHOTOS))
    streets = np.arange(homes) // homes_per_address
    hashes[:, 0] = hashes[streets * homes_per_address, 0]
    hashes[1::20] = hashes[::20] ^ 0x0100_0000_0001
    start = time.process_time()
    listings = [
        Listing(str(number), street, normalize_address(f"{street} Main Street, Springfield"), photo_hashes)
        for number, (street, photo_hashes) in enumerate(zip(streets.tolist(), hashes.tolist(), strict=True))
    ]
    found, seconds = len(list(find_copies(listings, {}))), time.process_time() - start
    print(
        f"{homes:,} homes, {homes_per_address:,} to an address: {seconds:.2f} CPU s, "
        f"{1e6 * seconds / homes:.0f} µs a home; {found:,} of {homes // 20:,} copies"
    )


def print_time(label: str, work: Callable[[], Any]) -> None:
    start = time.perf_counter()
    work()
    print(f"{label}: {time.perf_counter() - start:.3f} s")


def time_imports() -> None:
    """Time the writes that trigger matching, on the Bengaluru demo's homes."""
    homes = bengaluru.generate_homes(datetime.now(UTC).date())
    with scratch_home() as folder, open_desk() as desk:
        with (folder / "homes.csv").open("w") as homes_file, (folder / "hashes.csv").open("w") as hashes_file:
            homes_file.write("id,latitude,longitude,address\n")
            hashes_file.write("id,hash\n")
            for home_id, (fields, photo_hashes, _) in homes.items():
                homes_file.write(
                    f'{home_id},{fields["latitude"]},{fields["longitude"]},"{fields["address"]}"\n'
                )
                hashes_file.writelines(
                    f"{home_id},{photo_hash % 2**64:016x}\n" for photo_hash in photo_hashes
                )
        import_homes(desk, SYSTEM, folder / "homes.csv", "Bengaluru")
        size = sum(len(home.hashes) for home in homes.values())
        print_time(f"Importing {size:,} hashes", lambda: import_photos(desk, SYSTEM, folder / "hashes.csv"))
        print_time(
            "Changing an address", lambda: edit_home(desk, SYSTEM, "blr-00001", {"address": "1 Main St"})
        )
        (photos := folder / "photos").mkdir()
        photo(0, (2000, 1500)).save(saved := io.BytesIO(), "JPEG", quality=85)
        for home_id in list(homes)[:200]:
            (photos / f"{home_id}.jpg").write_bytes(saved.getvalue())
        print_time("Importing 200 photos of 3 megapixels", lambda: import_photo_folder(desk, SYSTEM, photos))


def measure_hash_robustness(count: int = 200) -> None:
    """Count the perceptual hashes that still match after shrinking and recompression, and false matches."""
    originals, copies = [], []
    for seed in range(count):
        (image := photo(seed)).resize((240, 180)).save(saved := io.BytesIO(), "JPEG", quality=30)
        originals.append(imagehash.phash(image))
        copies.append(imagehash.phash(Image.open(saved)))
    matches = np.array(
        [[original - copy <= MAX_HAMMING_DISTANCE for copy in copies] for original in originals]
    )
    print(
        f"Generated photos, shrunk to 3/8 and saved at quality 30: {matches.trace()} of {count} still match; "
        f"{matches.sum() - matches.trace()} of {count * (count - 1):,} pairs of different photos do"
    )


if __name__ == "__main__":
    time_matching(100, 10)  # loads the libraries
    for homes, homes_per_address in ((20_000, 10), (200_000, 10), (2_000, 2_000), (20_000, 20_000)):
        time_matching(homes, homes_per_address)
    time_imports()
    measure_hash_robustness()
