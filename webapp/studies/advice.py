"""What a report advises about a repeat. `webapp.recalls.intervals.advise` writes it."""

from datetime import date

from ml.findings import ColonoscopyFindings, Findings, Indication, Value, Verdict

# Every report of version 0.2 that advised a repeat said this.
ADVICE_OF_0_2 = (
    "After an inadequate preparation, the US Multi-Society Task Force advises a repeat "
    "colonoscopy within 1 year."
)


class Advice(Value):
    indication: Indication = Indication.UNKNOWN
    text: str = ""  # empty where no repeat is advised
    due_on: dict[Indication, date] = {}  # for each, since an unknown one may be imported later


def needs_repeat(findings: Findings) -> bool:
    """The guidelines speak of colonoscopy only. One abandoned for its preparation is inadequate."""
    is_colonoscopy = isinstance(findings, ColonoscopyFindings) and not findings.sigmoidoscopy
    return is_colonoscopy and findings.verdict is Verdict.INADEQUATE
