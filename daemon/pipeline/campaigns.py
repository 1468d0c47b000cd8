"""Narrows a station's plan to a campaign's paths, frequencies and averages."""

import math
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial

from ...models.errors import BadInput
from .. import kinds
from ..records import Step, Target, Verdict
from ..station.campaign import Campaign, Region
from ..station.schema import Station


def campaign_named(station: Station, name: str | None) -> Campaign | None:
    """None stands for the station's whole plan."""
    campaigns = {campaign.name: campaign for campaign in station.campaigns}
    if name is not None and name not in campaigns:
        remedy = f"choose from: {', '.join(campaigns)}" if campaigns else "it has none"
        raise BadInput(f"{station.file}: there is no campaign {name!r}; {remedy}")
    return campaigns[name] if name else None


def plan_of(station: Station, campaign: Campaign | None) -> kinds.Plan:
    return _CampaignPlan(station, campaign) if campaign else kinds.plan_for(station)


def series_name(station: Station, campaign: Campaign | None) -> str:
    """A look at part of the structure must never clear an alarm that the rest of it raised."""
    return f"{station.name}/{campaign.name}" if campaign and campaign.partial else station.name


def step_of_path(station: Station, path: str, frequency_hz: float | None) -> Step:
    steps = kinds.plan_for(station).next_steps(0, ())
    for step in steps:
        for target in step.targets:
            if target.path == path and (not frequency_hz or _is_at(frequency_hz, target)):
                return step
    raise BadInput(f"{station.file}: that is not measured; choose from such as {_examples(steps)}")


class _CampaignPlan:
    """Only the first steps are narrowed: those that a plan adds later follow up what they found."""

    def __init__(self, station: Station, campaign: Campaign) -> None:
        whole = (kinds.coarse_plan_for if campaign.coarse else kinds.plan_for)(station)
        if whole is None:
            raise BadInput(
                f"{station.file}, campaign {campaign.name}, `coarse`: a station of the kind "
                f"{station.kind} has no coarse scan; remove the key"
            )
        self._whole, self._shots = whole, campaign.shots
        steps = everything = self._whole.next_steps(0, ())
        choices: dict[str, dict[str, Callable[[Target], bool]]] = {
            "paths": {it: partial(_is_named, it) for it in campaign.paths},
            "frequencies_hz": {f"{it:g} Hz": partial(_is_at, it) for it in campaign.frequencies_hz},
            "region": {"it": partial(_crosses, campaign.region)} if campaign.region else {},
        }
        for key, tests in choices.items():
            for choice, test in tests.items():
                if not any(test(target) for step in steps for target in step.targets):
                    raise BadInput(
                        f"{station.file}, campaign {campaign.name}, `{key}`: {choice} matches "
                        f"nothing that is measured; choose from such as {_examples(steps)}"
                    )
            if tests:
                steps = [
                    step
                    for step in steps
                    if any(test(target) for target in step.targets for test in tests.values())
                ]
        self._first, self._left_out = steps, len(everything) - len(steps)

    def next_steps(self, planned: int, verdicts: Sequence[Verdict]) -> Sequence[Step]:
        steps = self._first[planned:] or self._whole.next_steps(planned + self._left_out, verdicts)
        return [step.model_copy(update={"shots": self._shots or step.shots}) for step in steps]


def _is_named(pattern: str, target: Target) -> bool:
    return target.path == pattern or fnmatchcase(target.path, pattern)


def _is_at(frequency_hz: float, target: Target) -> bool:
    return math.isclose(target.frequency_hz or 0, frequency_hz, rel_tol=1e-4)


def _crosses(region: Region, target: Target) -> bool:
    if not (target.tx_mm and target.rx_mm):
        return False
    enters, leaves = 0.0, 1.0  # as shares of the path
    for start, end, (low, high) in zip(
        target.tx_mm, target.rx_mm, (region.x_mm, region.y_mm), strict=True
    ):
        if start != end:
            first, last = sorted((edge - start) / (end - start) for edge in (low, high))
            enters, leaves = max(enters, first), min(leaves, last)
        elif not low <= start <= high:
            return False
    return enters <= leaves


def _examples(steps: Sequence[Step]) -> str:
    described = dict.fromkeys(
        target.path + (f" at {target.frequency_hz:g} Hz" if target.frequency_hz else "")
        for step in steps
        for target in step.targets
    )
    return ", ".join(list(described)[:6])
