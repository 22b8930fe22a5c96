"""Where a home ranks and why, for support and for its owner. `subjects` decides who may see what."""
