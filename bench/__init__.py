"""Timings of weyl beside its peers. Start them with bench/run."""
