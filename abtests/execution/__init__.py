"""Running benchmarks: checkouts, environments and Dask clusters. Imports no Django."""
