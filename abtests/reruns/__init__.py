"""Reruns in the service.

`scopes` and `asking` turn a button into a stored rerun. The `driver` process gives each a thread, in which
`conducting` follows one of the `procedures` on Dask or in a CI job, and `concluding` hands the result to the alerts.
Only that process imports Dask.
"""
