"""What the product does, free of HTTP: the routes, the jobs and the command line share it."""
