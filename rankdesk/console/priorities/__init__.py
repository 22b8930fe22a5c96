"""The Priorities page, on which staff boost or lower homes, and the priority form for one home."""
