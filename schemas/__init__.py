"""All that crosses the boundary: the model document, options, requests and replies."""
