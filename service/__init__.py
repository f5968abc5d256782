"""The HTTP service, the command line, and the store, readers and exports behind them."""
