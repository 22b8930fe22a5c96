"""Importing a folder of photos: each is hashed, and only the hash is stored."""

import re
import warnings
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import imagehash
from PIL import Image, ImageOps, UnidentifiedImageError
from sqlalchemy import select

from models import HomeRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.bulk import is_among
from rankdesk.core.database.locks import Lock
from rankdesk.core.errors import RankdeskError
from rankdesk.core.progress import Progress
from rankdesk.ingest.kinds.photos.columns import PHOTOS
from rankdesk.ingest.kinds.photos.importer import MAX_PHOTOS, replace_photos
from rankdesk.ingest.known_homes import load_markets
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.parsing.limits import MEGABYTE
from rankdesk.ingest.pipeline import ACTION, conclude, run_import
from rankdesk.ingest.report import MAX_LISTED, MAX_PROBLEMS_SHOWN, Listing, Report
from rankdesk.inventory.markets import existing_market
from rankdesk.store.desk import BulkWrite, Desk
from strategies.base.phrases import count_noun

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
# HEIC cannot be read, and is listed so that it is refused by name instead of passed over.
PHOTO_SUFFIXES = {".jpg", ".tif", ".heic", *(f".{name.lower()}" for name in FORMATS)}
MAX_BYTES, MAX_PIXELS = 50 * MEGABYTE, 64_000_000
THREADS = 4
DRAFT_SIZE = (256, 256)  # a JPEG is decoded at the smallest scale that gives this; the hash looks at 32 by 32
NUMBER_SUFFIX = re.compile(r"(?:[-_ ]\d+| ?\(\d+\))$")


class BadPhotosError(RankdeskError):
    """An import of a folder stopped because some photos cannot be used, and stored nothing."""

    def __init__(self, folder: str, faults: dict[Path, str], photos: int) -> None:
        bad = f"{len(faults):,} of {count_noun(photos, 'photo')} in {folder}"
        self.lines = [f"{bad} cannot be used, so nothing was imported.", *_fault_lines(faults)]
        self.has_good_photos = len(faults) < photos
        advice = ["--skip-bad-rows imports the others."] if self.has_good_photos else []
        super().__init__("\n".join([*self.lines, *advice]))


def import_photo_folder(
    desk: Desk, actor: Actor, folder: Path, market: str | None = None, options: Options = DEFAULTS
) -> Report:
    """Replace the photos of each home that has a folder `ID/`, or files such as `ID.jpg` and `ID_2.jpg`."""
    actor.require_write(ACTION)
    name = _printable(folder.resolve().name)
    relative_paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    files = sorted(path for path in relative_paths if not any(part.startswith(".") for part in path.parts))
    photos = [path for path in files if path.suffix.lower() in PHOTO_SUFFIXES]
    if not photos:
        raise RankdeskError(f"There are no photos in {name}.")
    homes, faults = _match_homes(desk, photos, market)
    _raise_unless_skipped(name, faults, len(photos), options)

    hashes, unreadable = _hash_all(folder, homes, options.progress)
    faults |= unreadable
    _raise_unless_skipped(name, faults, len(photos), options)

    def work(write: BulkWrite) -> Report:
        used = select(HomeRow.market_id).where(is_among(HomeRow.id, hashes))
        outcome = replace_photos(write, hashes, load_markets(write.session, used))
        if len(files) > len(photos):
            outcome.notes.append(f"Left out as not photos: {count_noun(len(files) - len(photos), 'file')}.")
        if faults:
            outcome.warnings.append(
                "\n".join([f"Skipped {count_noun(len(faults), 'photo')}:", *_fault_lines(faults)])
            )
            rows = [
                {"Photo": _printable(photo), "Cause": cause}
                for photo, cause in sorted(faults.items())[:MAX_LISTED]
            ]
            outcome.listings.append(Listing("Skipped", len(faults), rows))
        report = Report(
            **vars(outcome),
            kind=PHOTOS.name,
            file=name,
            dry_run=options.dry_run,
            rows=len(photos),
            read_as=f"a folder of {count_noun(len(photos), 'photo')}",
        )
        conclude(write, report)
        return report

    return run_import(desk, actor, options, [Lock.HOMES], work)


def _match_homes(
    desk: Desk, photos: list[Path], market: str | None
) -> tuple[dict[Path, str], dict[Path, str]]:
    """Return the home id of each photo that matches a stored home, and the fault of each other photo."""
    names = {
        photo: [_printable(photo.parts[0])] if photo.parent.name else [stem, NUMBER_SUFFIX.sub("", stem)]
        for photo in photos
        for stem in [_printable(photo.stem)]
    }
    with desk.read() as session:
        query = select(HomeRow.id).where(
            is_among(HomeRow.id, {candidate for candidates in names.values() for candidate in candidates})
        )
        if market is not None:
            query = query.where(HomeRow.market_id == existing_market(session, market).id)
        stored = set(session.scalars(query))
    homes = {
        photo: ids[0]
        for photo, candidates in names.items()
        if (ids := [candidate for candidate in candidates if candidate in stored])
    }
    whose = f"a home of {market}" if market else "a stored home"
    faults = dict.fromkeys(names.keys() - homes, f"is not named after {whose}, or in a folder that is")
    sizes = Counter(homes.values())
    for photo in [photo for photo, home_id in homes.items() if sizes[home_id] > MAX_PHOTOS]:
        faults[photo] = f"is one of more than {MAX_PHOTOS} photos of home {homes.pop(photo)}"
    return homes, faults


def _hash_all(
    folder: Path, homes: dict[Path, str], progress: Progress
) -> tuple[dict[str, list[str]], dict[Path, str]]:
    """Hash photos in a thread pool. Return the hashes by home id, and the fault of each photo that failed."""
    hashes: defaultdict[str, list[str]] = defaultdict(list)
    faults, pool = {}, ThreadPoolExecutor(THREADS)
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's, about sizes and odd metadata
            tasks = {photo: pool.submit(_hash_photo, folder / photo) for photo in homes}
            for done, (photo, task) in enumerate(tasks.items()):
                progress("Reading photos", 0.9 * done / len(homes))
                if error := task.exception():
                    faults[photo] = _describe_error(error)
                else:
                    hashes[homes[photo]].append(task.result())
    finally:
        pool.shutdown(cancel_futures=True)
    return hashes, faults


def _hash_photo(path: Path) -> str:
    """Return a photo's 64-bit perceptual hash (pHash) in hexadecimal, after applying its EXIF rotation."""
    if path.stat().st_size > MAX_BYTES:
        raise RankdeskError(f"is larger than {MAX_BYTES // MEGABYTE} MB")
    with Image.open(path, formats=FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image.draft("L", DRAFT_SIZE)
        return str(imagehash.phash(ImageOps.exif_transpose(image)))


def _describe_error(error: BaseException) -> str:
    """Describe why a photo could not be hashed. Pillow raises errors of many kinds on a damaged file."""
    match error:
        case RankdeskError():
            return str(error)
        case Image.DecompressionBombError():
            return f"has more than {MAX_PIXELS // 10**6} megapixels"
        case UnidentifiedImageError():
            return "is not a JPEG, PNG, WebP, AVIF, GIF, BMP or TIFF image"
        case OSError(strerror=str(cause)):
            return f"cannot be opened: {cause.lower()}"
        case _:
            return f"is damaged: {error}"


def _raise_unless_skipped(name: str, faults: dict[Path, str], photos: int, options: Options) -> None:
    """Raise if there are bad photos, unless they are to be skipped and some good ones are left."""
    if faults and not (options.skip_bad_rows and len(faults) < photos):
        raise BadPhotosError(name, faults, photos)


def _fault_lines(faults: dict[Path, str]) -> list[str]:
    lines = [
        f"  {_printable(photo)} {cause}." for photo, cause in sorted(faults.items())[:MAX_PROBLEMS_SHOWN]
    ]
    if len(faults) > len(lines):
        lines.append(f"  And {len(faults) - len(lines):,} more.")
    return lines


def _printable(name: Path | str) -> str:
    """Return a file name as valid text, since a file system allows names that are not."""
    return str(name).encode("utf-8", "replace").decode()
