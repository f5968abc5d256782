"""A module per area; see `benchmarks.__main__`."""
