"""Dask arrays. Nothing imports this until it is handed one."""
