# The clusters of the A/B tests in AB_environments. A test chooses one with @pytest.mark.cluster("NAME").
# Later wins: `default` here, an arm's `default`, the named section here, an arm's named section.
default:
  n_workers: 2
  worker_options:
    nthreads: 1

small_cluster:
  worker_options:
    memory_limit: 1 GiB
