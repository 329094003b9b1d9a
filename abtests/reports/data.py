"""The report as JSON, for scripts and the API."""

from typing import Any

from abtests.experiments.analysis import Analysis
from abtests.stats.comparisons import Comparison


def as_data(analysis: Analysis) -> dict[str, Any]:
    return {
        "results": [_result(item) for item in analysis.comparisons],
        "gates": [{"name": gate.name, "passed": gate.passed, "reasons": list(gate.reasons)} for gate in analysis.gates],
        "warnings": list(analysis.warnings),
    }


def _result(item: Comparison) -> dict[str, Any]:
    change, base = item.change, item.base_median
    percent, low, high = (None, None, None) if base == 0 else (change.percent, change.low, change.high)
    return {
        "arm": item.arm,
        "name": item.name,
        "metric": item.metric,
        "pairs": change.pairs,
        "percent": percent,
        "low": low,
        "high": high,
        "p": change.p,
        "verdict": change.verdict,
        "unit": item.unit,
        "lower_is_better": item.lower_is_better,
        "base": base,
        "new": item.new_median,
        "confidence": change.confidence,
        "could_hide": item.could_hide if change.verdict == "inconclusive" else None,
        "pairs_needed": change.pairs_needed,
    }
