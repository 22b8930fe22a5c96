"""Places to search from: a market's own areas through `lookup`, and addresses through `geocoder`."""
