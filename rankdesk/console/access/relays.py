"""Recognising a proxy or tunnel on this machine by the process at the other end of a connection.

A relay that adds no header sends the same bytes as a local script, so only the OS can tell them apart.
"""

import os
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

import psutil

RELAY_PROGRAMS = re.compile(
    r"(nginx|openresty|angie|caddy|haproxy|httpd|apache2?|lighttpd|traefik|envoy|varnishd|cache-main|squid|h2o"
    r"|pound|relayd|tinyproxy|privoxy|w3wp|stunnel\d?|socat|ncat|rinetd|redir|xinetd|systemd-socket-\w*"
    r"|ssh|autossh|plink|cloudflared|ngrok|tailscaled|frpc|bore|chisel|rathole|zrok\d?|inlets|gost|devtunnel)"
    r"([-.:].*)?",
    re.IGNORECASE,
)
# These are not relays: what they forward comes from someone who has logged in to this machine.
LOGIN_PROGRAMS = re.compile(r"sshd([-.].*)?|ssh-agent(\.exe)?")
READ_ATTEMPTS = 3  # the OS's socket table may skip a row while it changes

Address = tuple[str, int]


class Connection(NamedTuple):
    """A TCP socket of this machine. A listener has no `remote`, and `pid` is None where it is hidden."""

    local: Address
    remote: Address | None
    pid: int | None


def is_relayed(client: Address, server: Address) -> bool:
    """Return whether a loopback connection comes from a known relay, or a process serving other machines.

    Where the OS hides the process, as it does another user's, every process that it could be is checked.
    """
    ends = _normalize(client), _normalize(server)
    for _ in range(READ_ATTEMPTS):
        table = list(_connections())
        if peer := next((row for row in table if (row.local, row.remote) == ends), None):
            break
    if peer and peer.pid:
        name = _process_name(peer.pid)
        return not LOGIN_PROGRAMS.fullmatch(name) and (
            _is_relay(name) or _serves_other_machines(table, peer.pid)
        )
    if sys.platform != "linux":
        return any(map(_is_relay, _hidden_process_names(table, None)))
    if not peer:  # as a browser on Windows is to WSL
        return False
    uid = _connection_uid(client[1], server[1])
    return any(map(_is_relay, _hidden_process_names(table, uid))) or (
        uid != os.geteuid() and _serves_other_machines(table, None)
    )


def _is_relay(name: str) -> bool:
    return bool(RELAY_PROGRAMS.fullmatch(name) and not LOGIN_PROGRAMS.fullmatch(name))


def _serves_other_machines(table: Collection[Connection], pid: int | None) -> bool:
    """Check whether a process holds a connection that it accepted from beyond loopback."""
    listening = {row.local[1] for row in table if row.remote is None}
    return any(
        row.pid == pid and row.local[1] in listening and not ip_address(row.remote[0]).is_loopback
        for row in table
        if row.remote
    )


def _connections() -> Iterator[Connection]:
    """List the TCP sockets that a process holds. On macOS, only root is shown another account's."""
    try:
        sockets = [(row, row.pid) for row in psutil.net_connections("tcp")]
    except (psutil.AccessDenied, OSError):
        sockets = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                sockets += [(row, process.pid) for row in process.net_connections("tcp")]
    for row, pid in sockets:
        if row.status == psutil.CONN_LISTEN:
            yield Connection(_normalize(row.laddr), None, pid)
        elif row.raddr and row.status != psutil.CONN_TIME_WAIT:
            yield Connection(_normalize(row.laddr), _normalize(row.raddr), pid)


def _normalize(address: Address) -> Address:
    """Write an IPv4 address the same way whether an IPv4 or an IPv6 socket has it."""
    host = ip_address(address[0])
    return str(getattr(host, "ipv4_mapped", None) or host), address[1]


def _process_name(pid: int) -> str:
    try:
        return psutil.Process(pid).name()
    except psutil.Error:
        return ""


def _hidden_process_names(table: Collection[Connection], uid: int | None) -> Iterator[str]:
    """Yield the names of the processes that have no socket in `table`, only those of `uid` if it is given."""
    visible_pids = {row.pid for row in table}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid not in visible_pids and (uid is None or process.uids().effective == uid):
                yield process.name()


def _connection_uid(client_port: int, server_port: int) -> int | None:
    """Return the id of the user who opened a connection, from /proc/net, which anyone may read on Linux."""
    for name in ("tcp", "tcp6"):
        with suppress(OSError):
            for line in Path("/proc/net", name).read_text().splitlines()[1:]:
                _, local, remote, _, _, _, _, uid, *_ = line.split()
                if local.endswith(f":{client_port:04X}") and remote.endswith(f":{server_port:04X}"):
                    return int(uid)
    return None
