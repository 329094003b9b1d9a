# This arm's changes to ../cluster_kwargs.yaml, such as:
#
# small_cluster:
#   n_workers: 8
