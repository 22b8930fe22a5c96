"""Setting priorities, and seeing what they do before they are set."""
