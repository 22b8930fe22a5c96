"""The colours that mean something. Each reads on light and dark, and apart for colour-blind readers."""

ACCENT = "#12908a"
DANGER = "#d92d20"
MUTED = "#8a969c"

# From the innermost ring outwards.
RINGS = ("#9558d6", "#2a7fd4", "#d99000", "#c7639c", "#5aa9d6", "#8c7a2b", "#5b6bb5", "#77848a")
