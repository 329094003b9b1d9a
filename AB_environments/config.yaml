# Pairs of runs for each test. 0 turns A/B tests off, as it should be on the main branch; 5 is customary.
# `sheriff ab run AB_environments --repeat 5` runs this folder as it is.
repeat: 0

# Adds a copy of the baseline as an arm. It should come out the same, so it shows how far to trust the rest.
test_null_hypothesis: true

# pytest paths or ids, relative to this folder's parent.
targets:
  - AB_environments/workloads

# A pytest marker expression, such as `not memory`. Blank selects every test.
markers:

# Seconds for one run of one test, including the start of its cluster.
time_limit: 300

max_parallel:
  # The most Coiled clusters alive at once. Tests themselves always run one at a time.
  ci_jobs: 5
