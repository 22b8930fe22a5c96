"""The Compare page's forecasts: the form that starts one, its progress bar and its results."""
