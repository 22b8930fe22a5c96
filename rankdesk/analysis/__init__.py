"""What the ranking did and would do: rank reports, comparisons, forecasts, experiments, learning."""
