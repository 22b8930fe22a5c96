"""Months of a market, simulated through the real engine, to see what a strategy would do.

Other features need only these:

    plan = plans.plan_of(versions)
    forecast_id = runs.start_forecast(desk, actor, market, plan)
    runs.get_forecast(desk, actor, forecast_id).progress
    kept = runs.latest_forecast(desk, actor, market, versions)
    verdicts.verdict(kept.outcomes_of(versions)), runs.changed_since(desk, kept)

`guests` is the one model of who comes and what they choose, and `simulation` the loop that runs the months.
"""
