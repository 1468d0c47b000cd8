"""Plate stations with a given stage controller."""

from helpers import small_plate, station_of

LIFT = {"raised_mm": 10, "lowered_mm": 20}
STAGES = {
    "zaber": {"driver": "zaber", "microstep_um": 0.49609375, "origin_mm": [250, 250]},
    "esp300": {"driver": "esp300", "origin_mm": [0, 0]},
    "grbl": {"driver": "grbl", "origin_mm": [-250, -250]},
}


def stage_values(driver, port, lift=False, **changes):
    if driver == "manual":
        return {"driver": "manual", **changes}
    sign = -1 if driver == "grbl" else 1
    lifted = {"lift": {key: sign * mm for key, mm in LIFT.items()}} if lift else {}
    return {"address": f"socket://127.0.0.1:{port}", **STAGES[driver], **lifted, **changes}


def plate_values(driver="zaber", positions=3, probe=None, **changes):
    """`probe` changes the probe's stage, which has a lift unless it is manual."""
    stages = {
        "laser": stage_values("zaber" if driver == "manual" else driver, 4002),
        "probe": stage_values(driver, 4003, lift=True) | (probe or {}),
    }
    return small_plate(positions, instruments__stages=stages, **changes)


def plate_on(*arguments, **changes):
    return station_of(plate_values(*arguments, **changes))


def true_position_mm(simulated, stage):
    return simulated.bench.carriers[stage].position_mm(simulated.bench.clock.now_s())
