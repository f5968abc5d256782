"""What the store and the replies agree on. Apart, so that opening a store loads no kernel."""

LARGEST_NUMBER = 2**31 - 1

BRIEF = (
    *("version", "algorithm", "task", "target", "rows", "leaves", "depth"),
    *("description", "tags", "created_at", "digest"),
)
"""The part of a summary that listings show."""
