"""Running benchmarks. Imports no Django.

`sheriff ab run`: `arms` reads a folder, `environments` builds each arm's `software`, and `experiment` has a
`pair_runner` take the `bench` through its `trials`, on `clusters`. `inside/` is what runs within an arm.

Commits: `commands` measures one in its `checkouts`, and `bisection` searches among them. A rerun's `orders` travel by
`dask_orders` to `dask_nodes`, or to a CI job, and `performing` carries them out.

Other people's commands all start in `processes`, behind the `fence` on the server, one at a time on a `machine`.
"""
