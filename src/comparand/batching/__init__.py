"""Valuing more homes than fit in memory, on Dask. It needs the extra `cluster`."""
