"""Stations whose paths are cheap to measure, on instruments that keep going wrong."""

from helpers import station_values
from toneburst.drivers.simulated.device import LINK_FAULTS

MONITORED = "monitored"

_TIMEOUT_S = 1.0
_ROW = 16

# Each is a probability for one chance: a reply, a shot, a move. Faults that end in a timeout are
# rarer than the rest, for the time that they take.
_ANY_BENCH = dict.fromkeys(LINK_FAULTS, 1e-5) | {
    "link_dropped": 1e-4,
    "beam_blocked": 5e-4,
    "block_per_frame": 1e-3,
    "first_frame_only": 2e-4,
    "short_data_stop": 2e-4,
    "stale_preamble": 2e-4,
    "preamble_reordered": 1e-3,
    "slow_to_arm": 1e-3,
    "stopped_by_hand": 5e-4,
    "knob_turned": 5e-4,
    "zero_shifted": 1e-3,
}
_SWITCHED = {"relay_stuck_open": 1e-3, "relay_stuck_closed": 1e-3, "upload_corrupted": 0.02}
_STAGED = {
    "stage_stall": 1e-3,
    "stage_power_cut": 3e-4,
    "stage_displaced": 3e-4,
    "stage_homing_fails": 0.02,
    "poor_coupling": 0.02,
}


def array(seed):
    """A row of senders that faces a row of receivers: 256 paths, four to a shot."""
    senders, receivers = {}, {}
    for number in range(_ROW):
        x_mm, scope_input = 50 + 25 * number, 1 + number % 4
        senders[f"S{number}"] = {"at_mm": [x_mm, 150], "send": 100 + number}
        receivers[f"R{number}"] = {"at_mm": [x_mm, 350], "receive": {scope_input: 200 + number}}
    paths = [{"between": list(senders), "to": list(receivers)}]
    return _troubled(
        "array",
        seed,
        _SWITCHED,
        "S1*",
        array={"transducers": senders | receivers, "paths": paths},
        excitation__frequencies_hz=[60e3],
        acquisition__samples=600,
        instruments__switch__settle_s=0,
        instruments__switch__timeout_s=_TIMEOUT_S,
    )


def plate(seed):
    """The shipped plate, with records that hold little more than the A1 gates."""
    return _troubled(
        "plate",
        seed,
        _STAGED,
        "E1*",
        acquisition__samples=3000,
        acquisition__start_s=100e-6,
        instruments__stages__laser__timeout_s=_TIMEOUT_S,
        instruments__stages__probe__timeout_s=_TIMEOUT_S,
    )


def _troubled(kind, seed, faults, some_paths, **changes):
    return station_values(
        kind,
        campaigns=[
            # Naming paths gives it a series of its own, which is spared the cost of a baseline.
            {"name": "often", "every_s": 1, "paths": ["*"]},
            {"name": MONITORED, "every_s": 30},
            {"name": "part", "cron": "* * * * *", "time_zone": "UTC", "paths": [some_paths]},
        ],
        acquisition__shots=2,
        instruments__scope__timeout_s=_TIMEOUT_S,
        instruments__source__timeout_s=_TIMEOUT_S,
        simulation__seed=seed,
        simulation__noise_v=0.001,
        simulation__energy_spread=0.01,
        simulation__faults=[{"name": it, "rate": p} for it, p in (_ANY_BENCH | faults).items()],
        **changes,
    )
