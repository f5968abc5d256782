"""The learners: each grows a `Tree` from some rows of a `Dataset`."""
