"""What staff decide: homes' priorities, which strategy is live, and the history of changes."""
