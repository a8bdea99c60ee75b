"""One module per suite. Each has a one-line docstring and `run(settings)`, which prints tables."""
