import json
import os
import signal
import subprocess
import time

import pytest
from sqlalchemy import text

from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.store.startup import open_desk
from strategies.index.priorities import Priority
from tests.strategies.builders import home
from tests.support.servers import RANKDESK
from tests.support.stock import add_homes, detail


@pytest.mark.slow
def test_two_processes_can_start_at_once_and_the_last_stops_the_server(tmp_path):
    private = tmp_path / "private"
    private.mkdir(mode=0o700)
    folder = private / "my données"
    modes = [parent.stat().st_mode for parent in folder.parents]
    command, settings = (
        [*RANKDESK, "history", "--format", "json"],
        os.environ | {"RANKDESK_HOME": str(folder)},
    )
    processes = [subprocess.Popen(command, env=settings, stdout=subprocess.PIPE) for _ in range(2)]
    for process in processes:
        assert [change["action"] for change in json.loads(process.communicate()[0])] == ["setup"]
    assert not (folder / "postgres" / "postmaster.pid").exists()
    assert [parent.stat().st_mode for parent in folder.parents] == modes


@pytest.mark.slow
def test_a_write_survives_a_killed_server_which_has_no_tcp_port_and_is_started_again(tmp_path, actor):
    settings = Settings(home=tmp_path)
    with open_desk(settings) as desk:
        add_homes(desk, [home("a")])
        save_priorities(desk, actor, [Edit("a", Priority(80))], "Keep this")
        with desk.read() as session:
            assert session.scalar(text("SHOW listen_addresses")) == ""
            for sockets in session.scalar(text("SHOW unix_socket_directories")).split(","):
                assert (tmp_path / "postgres" / sockets).stat().st_mode & 0o077 == 0
        server = int((tmp_path / "postgres" / "postmaster.pid").read_text().split()[0])
        os.killpg(server, signal.SIGKILL)
        desk.engine.dispose()
        time.sleep(0.3)
        assert detail(desk, "a", "priority") == 80
    assert not (tmp_path / "postgres" / "postmaster.pid").exists()


def test_a_data_folder_that_is_a_file_gets_one_line(tmp_path):
    (tmp_path / "file").touch()
    with (
        pytest.raises(RankdeskError, match="as the data folder"),
        open_desk(Settings(home=tmp_path / "file")),
    ):
        pass
