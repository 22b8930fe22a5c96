"""Generated demo markets with their guests, priorities and experiments. `markets` adds and removes them."""
