"""Phrases about reruns that pages, the API, notices and the log share."""

from abtests.models import Evidence, Verdict
from ingest.display import short_revision

TONES = {
    Verdict.CONFIRMED: "worse",
    Verdict.SEVERAL: "worse",
    Verdict.WORSE: "worse",
    Verdict.BETTER: "better",
    Verdict.CANNOT_TELL: "caution",
}


def estimate_text(evidence: Evidence) -> str:
    """Such as "+8.1% [7.2, 9.0]"."""
    if evidence.percent is None:
        return ""
    digits = 0 if abs(evidence.percent) >= 100 else 1
    text = f"{evidence.percent:+z.{digits}f}%"
    if evidence.low is not None and evidence.high is not None:
        text += f" [{evidence.low:z.{digits}f}, {evidence.high:z.{digits}f}]"
    return text.replace("-", "−")


def finding_text(evidence: Evidence) -> str:
    """Such as "confirmed, +8.1% [7.2, 9.0]"."""
    label = Verdict(evidence.verdict).label.lower()
    if evidence.verdict == Verdict.CLEARED:
        label = f"not {short_revision(evidence.revision)}"
    elif evidence.verdict == Verdict.MEASURED:
        label = "backfilled"
    elif evidence.verdict == Verdict.NOT_REPRODUCED and not evidence.same_platform:
        label += " on other hardware"
    return ", ".join(filter(None, (label, "" if evidence.verdict == Verdict.SEVERAL else estimate_text(evidence))))


def verdict_text(evidence: Evidence) -> str:
    """The finding, with the commits to blame."""
    if evidence.culprit:
        return f"{finding_text(evidence)}, culprit {short_revision(evidence.culprit)}"
    if evidence.verdict == Verdict.SEVERAL:
        return f"{finding_text(evidence)}: {', '.join(short_revision(step['revision']) for step in evidence.steps)}"
    if evidence.verdict == Verdict.CONFIRMED:
        return f"{finding_text(evidence)}, in {short_revision(evidence.base)}..{short_revision(evidence.revision)}"
    return finding_text(evidence)


def reason_text(text: str, is_member: bool) -> str:
    """What follows the colon of a run's failure can quote its output, which only members may see."""
    return text if is_member or ": " not in text else text.partition(": ")[0] + "."


def tone(evidence: Evidence) -> str:
    is_improvement = evidence.expected is not None and (evidence.expected > 0) != evidence.lower_is_better
    found = TONES.get(Verdict(evidence.verdict), "")
    return "better" if found == "worse" and is_improvement else found


def duration_text(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s" if seconds >= 10 or not seconds else f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
