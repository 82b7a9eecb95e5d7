"""What the LED and the buzzer tell the user, who cannot see a phone."""

from edge.outputs.led import Led
from edge.sample import CAMERA_FAULTS, Sample
from edge.steering.report import Report


def led_for(sample: Sample, report: Report, profile_fault: str | None) -> Led:
    if sample.reason in CAMERA_FAULTS:
        return "fault"
    if progress := report.progress:
        return "returning" if progress.returning else "holding" if progress.held else progress.step
    if profile_fault:
        return "fault"
    if report.neutral_set:
        return "confirm"
    if sample.mode == "driving":
        return "reverse" if report.reverse else "driving"
    if sample.mode == "paused":
        return "paused"
    if not sample.valid:
        return "searching"
    return "uncalibrated" if report.mode == "uncalibrated" else "ready"
