"""Time and peak memory of `rankdesk backup`, of a restore into a new database, and of one over a full one.

    python -m benchmarks.backups [--homes 1000000] [--searches 1000000]

Homes have 20 columns, a fiftieth of them a year of calendar, and each search a page of 20 homes and a click.
Memory is the command's own; Postgres runs beside it.
"""

import argparse
from multiprocessing import get_context

from benchmarks.commands import measure_command
from benchmarks.imports import NIGHTS, write_files
from benchmarks.scratch import scratch_home
from rankdesk.store.startup import open_desk

FILL_LOG = """
    INSERT INTO searches (id, searched_at, market_id, source, visitor_id, latitude, longitude, total)
    SELECT md5(n::text), now() - n * interval '1 s', 1, 'search', md5((n / 3)::text), 30 + random(), -97, 500
    FROM generate_series(1, {searches}) AS n;
    INSERT INTO search_pages (search_id, first_position, shown_at, home_ids)
    SELECT id, 1, searched_at, ARRAY(
        SELECT (1e17 + floor(random() * {homes})::bigint * 7919)::text FROM generate_series(1, total / 25)
    ) FROM searches;
    INSERT INTO events (id, occurred_at, market_id, type, home_id, search_id, source, sent_by)
    SELECT search_id, shown_at, 1, 'click', home_ids[1], search_id, 'sent', 'website' FROM search_pages
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=1_000_000)
    parser.add_argument("--searches", type=int, default=1_000_000)
    options = parser.parse_args()
    with scratch_home() as folder:
        sizes = (options.homes, 8, options.homes // 50 * NIGHTS, 1)
        writer = get_context("spawn").Process(target=write_files, args=(folder, *sizes))
        writer.start()
        writer.join()
        file = folder / "backup.zip"
        with open_desk() as desk:
            for kind in ("homes", "calendar"):
                csv_file = folder / f"{kind}.csv"
                measure_command(csv_file, "import", kind, csv_file, "--market", "Austin")
            with desk.engine.begin() as connection:
                connection.exec_driver_sql(FILL_LOG.format(**vars(options)))
            measure_command(file, "backup", file)
        with scratch_home(), open_desk():
            measure_command(file, "restore", file)
            measure_command(file, "restore", file, "--overwrite")


if __name__ == "__main__":
    main()
