from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.admin.keys import Scope, create_key
from tests.api.callers import Caller, until
from tests.api.scraping import figure


def test_metrics_count_requests_and_take_a_key_of_their_own(api, desk, actor, server):
    def counts():
        return [
            figure(api, "api_request_seconds_count", route="search", status=one) for one in ("200", "422")
        ]

    before = counts()
    api.search(), api.search(), api.ask(guests="many")
    assert counts() == [before[0] + 2, before[1] + 1]
    until(lambda: figure(api, "homes") == 31)
    (run,) = run_job_here(desk, actor, "retention")
    succeeded = figure(api, "job_last_success_timestamp_seconds", name="retention", market="Nashville")
    assert succeeded >= run.started_at.timestamp()
    others = [scope for scope in Scope if scope is not Scope.METRICS]
    with Caller(server, desk, create_key(desk, actor, "Others", others)) as caller:
        assert caller.caught_up().get("metrics").status_code == 403
        assert caller.get("metrics", headers={"Authorization": ""}).status_code == 401
    assert api.token not in server.log()
