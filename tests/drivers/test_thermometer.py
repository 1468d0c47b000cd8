import pytest
from benches import sine_bench

from toneburst.drivers.sensors.scpi import ScpiThermometer
from toneburst.drivers.simulated.ports import TcpPort
from toneburst.drivers.simulated.thermometer import SimulatedThermometer


@pytest.mark.parametrize("quirks", [[], SimulatedThermometer.quirks])
@pytest.mark.parametrize("unit", "CFK")
def test_it_reads_celsius_whether_or_not_its_unit_can_be_set(opened, quirks, unit):
    address = opened(TcpPort(SimulatedThermometer(sine_bench(quirks=quirks), unit))).address
    settings = ScpiThermometer.Settings(driver="scpi", address=address, unit=unit)
    assert opened(ScpiThermometer(settings)).temperature_c() == pytest.approx(20, abs=0.1)
