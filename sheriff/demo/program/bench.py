"""The sample's benchmark, which prints its result as Go's benchmarks do."""

import timeit

from words import distinct

WORDS = [f"word{number % 12}" for number in range(2000)]
CALLS = 20

best = min(timeit.repeat(lambda: distinct(WORDS), number=CALLS, repeat=30))
print(f"BenchmarkDistinctWords {CALLS} {best / CALLS * 1e9:.0f} ns/op")
