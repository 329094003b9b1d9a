# The baseline's Dask config. With none, Dask's defaults hold.
