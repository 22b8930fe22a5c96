"""A real nginx on loopback."""

import re
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.api.callers import until

MANUAL = Path(__file__).parents[2] / "docs/operations/deployment.md"


@contextmanager
def running_nginx(folder, port, server):
    """Run nginx with one `server` block, which listens on `port`. It logs to files in `folder`."""
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    assert nginx, "Install nginx, as .ci/run does."
    with TemporaryDirectory() as spool:
        Path(spool).chmod(0o711)  # root's nginx has workers of another account, which `folder` keeps out
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{kind}_temp_path {spool}/{kind};" for kind in kinds)
        (folder / "nginx.conf").write_text(
            f"daemon off; pid {folder}/nginx.pid; error_log {folder}/error.log; events {{}}"
            f"http {{ access_log {folder}/access.log; {paths} {server} }}"
        )
        with subprocess.Popen([nginx, "-e", folder / "error.log", "-c", folder / "nginx.conf"]) as process:
            try:
                until(lambda: process.poll() is not None or (folder / "nginx.pid").exists())
                assert process.poll() is None, (folder / "error.log").read_text()
                yield port
            finally:
                process.terminate()


@contextmanager
def tls_proxy(folder, port, console_port, api_port=None):
    """Run the manual's example with a new certificate, and give an SSL context that trusts it.

    With no `api_port`, the API is stopped.
    """
    certificate, key = folder / "ranking.pem", folder / "ranking.key"
    making = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=ranking"]
    making += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(making, check=True, capture_output=True)
    server = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    with socket.socket() as stopped_api:
        stopped_api.bind(("127.0.0.1", 0))
        own = {
            "listen 443": f"listen 127.0.0.1:{port}",
            "/etc/ssl": str(folder),
            ":8501;": f":{console_port};",
            ":8700;": f":{api_port or stopped_api.getsockname()[1]};",
        }
        for theirs, ours in own.items():
            assert theirs in server
            server = server.replace(theirs, ours)
        with running_nginx(folder, port, server):
            yield ssl.create_default_context(cafile=certificate)
