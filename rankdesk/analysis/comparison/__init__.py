"""Two to four strategies over the same typical searches of a market. `comparing.compare` is the way in."""
