"""Tells a voltage trace from the other things that a scope can save."""


def require_voltage_trace(horizontal_unit: str, vertical_unit: str) -> None:
    if horizontal_unit.lower() != "s" or vertical_unit.lower() not in ("v", "volts"):
        raise ValueError(
            f"holds {vertical_unit} over {horizontal_unit}, not volts over time; save the "
            "analog channel itself"
        )


def not_analog(waveform_type: str) -> ValueError:
    return ValueError(
        f"holds a waveform of type {waveform_type}, not volts over time; save an analog channel"
    )
