"""What a scan relies on, checked for every installed driver that has a simulator.

The stages have theirs in test_stages.py.
"""

import contracts
import pytest

from toneburst.drivers.registry import driver_names, simulator_for


@pytest.mark.parametrize(
    ("role", "name", "check"),
    [
        pytest.param(role, name, check, id=f"{role}-{name}-{check.__name__}")
        for role, checks in contracts.CHECKS.items()
        for name in driver_names(role)
        if simulator_for(role, name)
        for check in checks
    ],
)
def test_contract(role, name, check):
    contracts.run(role, name, check)
