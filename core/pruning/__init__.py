"""The pruning methods: each maps a `Tree` to the nodes to collapse."""
