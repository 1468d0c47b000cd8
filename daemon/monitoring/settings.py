"""The station file's `monitoring` section."""

from pydantic import Field

from ...models.schema import Schema


class MonitoringSettings(Schema):
    baseline_scans: int = Field(0, ge=0, le=10_000)
    """Takes this many first scans as healthy. With 0, `toneburst baseline set` chooses them."""
    scans_before_baseline: int = Field(0, ge=0, le=10_000_000)
    """Passes over this many scans before those of `baseline_scans`, as while a bond settles."""
    confirm_scans: int = Field(3, ge=1, le=100)
    """How many scans in a row must show a change or a failed sensor to raise its alarm."""
    inconclusive_scans: int = Field(6, ge=1, le=1000)
    """How many inconclusive scans in a row raise an alarm."""
    sensitivity: float = Field(1.0, ge=0.1, le=10)
    """Divides the thresholds that the baselines' scatter sets. Above 1, expect false alarms."""
