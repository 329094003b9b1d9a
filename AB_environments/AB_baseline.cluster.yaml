# The baseline's changes to ../cluster_kwargs.yaml.
