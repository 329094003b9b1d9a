"""The sample's benchmark, which prints its result as Go's benchmarks do."""

import time
import timeit

from words import distinct

WORDS = [f"word{number % 12}" for number in range(2000)]
CALLS = 20

# CPU time, so that other work on this machine disturbs it less.
best = min(timeit.repeat(lambda: distinct(WORDS), timer=time.process_time, number=CALLS, repeat=30))
print(f"BenchmarkDistinctWords {CALLS} {best / CALLS * 1e9:.0f} ns/op")
