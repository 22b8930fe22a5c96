from types import SimpleNamespace

import pytest
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from rankdesk.console.streamlit_internals import server
from tests.console.access.tab import open_tab
from tests.strategies.builders import home
from tests.support.browsing import visit
from tests.support.stock import add_homes


@pytest.mark.slow
def test_a_report_is_still_there_after_other_tabs_have_run(desk, console, page):
    add_homes(desk, [home("a", price=100, area="All")])
    visit(page, f"{console.url}/compare?view=forecast")
    with page.expect_download() as report:
        page.get_by_role("button", name="Report").click()
    with open_tab(console) as colleague:
        for _ in range(3):
            colleague.open("compare?view=forecast")
    assert "Strategies compared in Nashville" in page.request.get(report.value.url).text()


def test_a_download_is_deleted_once_its_grace_is_over(monkeypatch):
    manager = MediaFileManager(MemoryMediaFileStorage("/media"))
    monkeypatch.setattr(server.runtime, "get_instance", lambda: SimpleNamespace(media_file_mgr=manager))
    server.protect_downloads()
    url = manager.execute_deferred(manager.add_deferred(lambda: "text", "text/plain", "1"))

    def survives():
        for _ in range(3):
            manager.remove_orphaned_files()
        return manager.read_file(url.removeprefix("/media/")) is not None

    assert survives()
    monkeypatch.setattr(server, "DOWNLOAD_GRACE_SECONDS", 0)
    assert not survives()
