"""The coded concepts of our results. Those with no standard code are in a private scheme."""

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from ml.findings import Exclusion, IncompleteCause, Indication, Procedure, Segment, Verdict

PRIVATE_SCHEME = "99CLEARLUMEN"


def _private(value: str, meaning: str) -> Code:
    return Code(value, PRIVATE_SCHEME, meaning)


# OHIF takes a report with the standard title, 126000, for drawn measurements, and shows nothing.
TITLE = _private("REPORT", "Bowel preparation report")

PROCEDURES = {
    Procedure.COLONOSCOPY: _private("COLONOSCOPY", "Colonoscopy"),
    Procedure.CAPSULE: _private("CAPSULE", "Colon capsule endoscopy"),
}
SIGMOIDOSCOPY = _private("SIGMOIDOSCOPY", "Sigmoidoscopy")
# The scales' right and left colon each span several of SNOMED's segments.
SITES = {
    Segment.RIGHT: _private("RIGHT", "Right colon"),
    Segment.TRANSVERSE: codes.SCT.TransverseColon,
    Segment.LEFT: _private("LEFT", "Left colon"),
}

SEGMENT_SCORE = {
    Procedure.COLONOSCOPY: _private("BBPS-SEGMENT", "BBPS segment score"),
    Procedure.CAPSULE: _private("CCCLEAR-SEGMENT", "CC-Clear segment score"),
}
TOTAL_SCORE = {
    Procedure.COLONOSCOPY: _private("BBPS-TOTAL", "BBPS total score"),
    Procedure.CAPSULE: _private("CCCLEAR-TOTAL", "CC-Clear total score"),
}
FRAME_SCORE = {
    Procedure.COLONOSCOPY: _private("BBPS-FRAME", "BBPS frame score"),
    Procedure.CAPSULE: _private("CCCLEAR-FRAME", "CC-Clear frame band"),
}
OVERALL_SCORE = {
    Procedure.COLONOSCOPY: _private("BBPS-OVERALL", "BBPS score of all that was seen"),
    Procedure.CAPSULE: _private("CCCLEAR-OVERALL", "CC-Clear score of the recording"),
}
CLIP_SCORE = _private("CCCLEAR-CLIP", "CC-Clear clip score")
LOWEST_SCORE = _private("SCORE-LOW", "Lowest plausible score")
HIGHEST_SCORE = _private("SCORE-HIGH", "Highest plausible score")
SHARES = [_private(f"SHARE-{score}", f"Share at score {score}") for score in range(4)]
VISIBILITY = _private("VISIBILITY", "Visible mucosa")

START = _private("START", "Start time in the recording")
END = _private("END", "End time in the recording")
EARLIEST_START = _private("START-EARLIEST", "Earliest plausible start time")
LATEST_START = _private("START-LATEST", "Latest plausible start time")
FRAME_TIME = _private("TIME", "Time in the recording")
DURATION = _private("DURATION", "Duration of the recording")
WITHDRAWAL_TIME = _private("WITHDRAWAL", "Withdrawal time")
INSPECTION_TIME = _private("INSPECTION", "Inspection time")
COLON_START = _private("COLON-START", "Start of the colon in the recording")
COLON_END = _private("COLON-END", "End of the colon in the recording")
VIEWS_COUNTED = _private("VIEWS", "Views counted")
FRAMES_ANALYSED = _private("FRAMES-ANALYSED", "Frames analysed")
FRAMES_USABLE = _private("FRAMES-USABLE", "Usable frames")

VERDICT = _private("VERDICT", "Adequacy of bowel preparation")
VERDICTS = {verdict: _private(verdict.upper(), verdict.capitalize()) for verdict in Verdict}
REASON = _private("REASON", "Reason")
BORDERLINE = _private("BORDERLINE", "Borderline")
PART_MISSING = _private("PART-MISSING", "Part of the examination is missing")
MISSING_LENGTH = _private("MISSING-LENGTH", "Length of the missing part")
RESULT_STATUS = _private("RESULT-STATUS", "Status of the earlier result")
WITHDRAWN = _private("WITHDRAWN", "Withdrawn")
WITHDRAWAL_REASON = _private("WITHDRAWN-REASON", "Reason for withdrawing the result")
COLON_LOCATED = _private("COLON-LOCATED", "Colon located")
CECUM = _private("CECUM", "Identification of the cecum")
LANDMARK = _private("LANDMARK", "Landmark shown")
START_SOURCE = _private("START-SOURCE", "Source of the start time")
LANDMARK_SOURCES = {
    source: _private(source.upper(), source.capitalize())
    for source in ("given", "recognised", "estimated", "assumed", "unknown")
}
METHOD = _private("METHOD", "Scoring method")
METHODS = {
    "thresholds": _private("THRESHOLDS", "CC-Clear thresholds on mean visibility"),
    "forest": _private("FOREST", "Random forest on band shares"),
}
GRADE = _private("CCCLEAR-GRADE", "CC-Clear grade")
GRADES = {
    grade: _private(grade.upper(), grade.capitalize())
    for grade in ("excellent", "good", "inadequate")
}
YES_NO = {True: codes.SCT.Yes, False: codes.SCT.No}
CONTENT = _private("CONTENT", "Content that hides the mucosa")

# A signed report names the model's values apart, so that no reader takes one for the signed value.
AUTOMATIC_VERDICT = _private("AUTO-VERDICT", "Automatic verdict, before review")
AUTOMATIC_SCORE = _private("AUTO-SCORE", "Automatic score, before review")
AUTOMATIC_TOTAL = _private("AUTO-TOTAL", "Automatic total score, before review")
OVERRIDE_REASON = _private("OVERRIDE-REASON", "Reason for the clinician's score")
AMENDMENT_REASON = _private("AMENDMENT-REASON", "Reason for the amendment")
CLINICIAN_COMMENT = _private("COMMENT", "Clinician's comment")
EXCLUSION = _private("EXCLUSION", "Exclusion")
EXCLUSIONS = {each: _private(each.upper(), each.label) for each in Exclusion}
INCOMPLETE_CAUSE = _private("INCOMPLETE-CAUSE", "Why the procedure was incomplete")
INCOMPLETE_CAUSES = {each: _private(each.upper(), each.label) for each in IncompleteCause}
INDICATION = _private("INDICATION", "Indication")
INDICATIONS = {each: _private(each.upper(), each.label) for each in Indication}
REPEAT_ADVICE = _private("REPEAT-ADVICE", "Advice on a repeat")
GAPS_ACKNOWLEDGED = _private("MISSING-ACK", "Missing parts acknowledged by the signer")
CONFIRMED_COMPLETE = _private("NOT-CUT-OFF", "Recording confirmed as complete")
MARKED_END = _private("MARKED-END", "End of withdrawal or excretion, as marked")
MARK = _private("MARK", "Left out of the scores as")
MARKS = {
    kind: _private(kind.upper(), kind.replace("-", " ").capitalize())
    for kind in ("therapy", "washing", "ileum", "not-colon")
}
ANSWERED_SCORE = _private("ANSWER-SCORE", "Clinician's score of the view")
ANSWER = _private("ANSWER", "Clinician's answer")
ANSWERS = {
    "washed": _private("WASHED", "Washed off"),
    "cannot-tell": _private("CANNOT-TELL", "Cannot tell"),
}

SECONDS = Code("s", "UCUM", "s")
PERCENT = Code("%", "UCUM", "%")
FRAMES = Code("{frames}", "UCUM", "frames")
VIEWS = Code("{views}", "UCUM", "views")
ZERO_TO_THREE = Code("{0:3}", "UCUM", "range: 0:3")
ZERO_TO_NINE = Code("{0:9}", "UCUM", "range: 0:9")
