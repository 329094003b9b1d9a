"""Reruns in the service.

`scopes` turns a button into `drafts`, which `asking` stores. The `driver` process gives each rerun a thread, in which
`conducting` follows one of the `procedures` on Dask or in a CI job, and `concluding` hands the result to the alerts.
Only that process imports Dask.
"""
