"""The parts of the Search page: the selected home's panel and its form."""
