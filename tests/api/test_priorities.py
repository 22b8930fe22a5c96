from tests.api.callers import fault


def test_a_batch_reports_the_homes_it_overrides_and_is_refused_once_ended(api):
    api.submit("priorities", priorities=[{"home_id": "h0", "score": 20}], reason="Complaints")
    boosts = [{"home_id": home_id, "score": 80, "live_until": "2090-06-30"} for home_id in ("h0", "h1")]
    assert api.submit("priorities", priorities=boosts, reason="June")["overridden"] == [
        {"home_id": "h0", "effect": "lifts", "earlier_score": 20, "score": 80}
    ]
    boosts[1]["live_until"] = "2020-06-30"
    refused = api.post("priorities", json={"priorities": boosts, "reason": "June"})
    assert fault(refused) == (422, "priorities.1.live_until")
