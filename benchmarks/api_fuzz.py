"""Schemathesis against every route of the API. It fails on a 5xx, or on an answer unlike its description.

python -m benchmarks.api_fuzz HOMES.csv [--examples N]
"""

import sys

from benchmarks.served import Client, homes_parser, scratch_site
from tests.api.fuzzing import schemathesis
from tests.support.servers import running_api


def main() -> None:
    parser = homes_parser(__doc__)
    parser.add_argument("--examples", type=int, default=500, help="for each route")
    options = parser.parse_args()
    with scratch_site(options.homes) as site, running_api(site.folder) as server:
        phases = "--phases=examples,coverage,fuzzing"
        run = schemathesis(
            server, site.token, site.home_ids[:20], phases, f"--max-examples={options.examples}"
        )
        print(run.stdout, run.stderr)
        health = Client(server.port, site.token).json("health")
        print(f"Afterwards: {health}")
        if "Traceback" in server.log():
            sys.exit(server.log())
        sys.exit(run.returncode or health["status"] != "ok" or health["search_log"]["dropped"] > 0)


if __name__ == "__main__":
    main()
