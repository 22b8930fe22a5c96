"""One search from request to page: validation, results, map clusters and the OpenSearch backend."""
