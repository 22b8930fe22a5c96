"""Forecasts: months of a market, simulated through the real engine, to see what a strategy would do.

Other features need only these:

    plan = plans.build_plan(versions)
    forecast_id = runs.start_forecast(desk, actor, market, plan)
    runs.get_forecast(desk, actor, forecast_id).progress
    forecast = runs.latest_forecast(desk, actor, market, versions)
    verdicts.judge_outcomes(forecast.outcomes_of(versions)), runs.changes_since_forecast(desk, forecast)

`guests` is the one model of who comes and what they choose, and `simulation` the loop that runs the months.
"""
