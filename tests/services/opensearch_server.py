"""Starting a real OpenSearch on loopback, for tests and benchmarks."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from benchmarks.peers.client import Client
from tests.support.servers import free_port

USER = "nobody"  # in place of root, which OpenSearch refuses


@contextmanager
def running_opensearch(install: Path, folder: Path, heap: str = "512m") -> Iterator[int]:
    """Serve the indexes in `folder` on loopback, from a conda-forge install, and give the port."""
    home, config = install / "libexec/opensearch", folder / "config"
    for missing in (home / "plugins", home / "extensions", folder / "logs"):
        missing.mkdir(parents=True, exist_ok=True)
    shutil.copytree(home / "config", config, dirs_exist_ok=True)
    options = config / "jvm.options"
    options.write_text(options.read_text().replace("logs/", f"{folder}/logs/"))
    account: dict[str, Any] = {}
    if os.geteuid() == 0:
        account = {"user": USER, "group": "nogroup", "extra_groups": []}
        for path in (folder, *folder.rglob("*")):
            shutil.chown(path, USER)
    port = free_port()
    settings = {
        "discovery.type": "single-node",
        "node.attr.zone": "a",
        "network.host": "127.0.0.1",
        "http.port": port,
        "transport.port": free_port(),
        "cluster.routing.allocation.disk.threshold_enabled": "false",
        "path.data": folder / "data",
        "path.logs": folder / "logs",
    }
    environment = {
        "PATH": os.defpath,
        "OPENSEARCH_JAVA_HOME": str(install / "lib/jvm"),
        "OPENSEARCH_PATH_CONF": str(config),
        "OPENSEARCH_JAVA_OPTS": f"-Xms{heap} -Xmx{heap}",
    }
    command = [str(home / "bin/opensearch"), *(f"-E{name}={value}" for name, value in settings.items())]
    with (
        (folder / "output.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log, **account) as process,
    ):
        try:
            while not _is_ready(port):
                if process.poll() is not None:
                    raise RuntimeError(f"OpenSearch did not start: see {log.name}")
                time.sleep(0.2)
            yield port
        finally:
            process.terminate()


def _is_ready(port: int) -> bool:
    with suppress(ConnectionError), closing(Client(port)) as client:
        return bool(client.ask("GET", "/_cluster/health?wait_for_status=green&timeout=120s"))
    return False
