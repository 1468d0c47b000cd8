"""The baseline for bench time: a competent lab's script for the plate, on pyvisa and pyserial.

It scans in raster order, lets the scope average, moves both stages together and never stalls
between a write and a query. It is not charged for storing or analysing anything.
"""

import time
from contextlib import ExitStack

import numpy as np
import pyvisa
import serial

LIFT = 3


def raster(station):
    """Each path's laser and probe positions. The laser flies back for every probe position."""
    return [
        (laser_mm, probe_mm)
        for sweep in station.layout
        for probe_mm in sweep.probe.points_mm()
        for laser_mm in sweep.laser.points_mm()
    ]


class Stage:
    def __init__(self, port, settings):
        self.port, self.settings, self.moving = port, settings, []

    def ask(self, axis, command=""):
        self.port.write(f"/1 {axis} {command}\n".encode())
        return self.port.readline().decode()

    def start(self, targets_mm):
        for axis, at_mm in targets_mm.items():
            reply = self.ask(axis, f"move abs {round(1000 * at_mm / self.settings.microstep_um)}")
            assert " OK " in reply, reply
            self.moving += [axis] if "BUSY" in reply else []

    def start_to(self, specimen_mm):
        self.start(dict(enumerate(self.settings.axes_mm(specimen_mm), 1)))

    def wait(self):
        while self.moving:
            self.moving = [axis for axis in self.moving if "BUSY" in self.ask(axis)]

    def lift_to(self, at_mm):
        self.start({LIFT: at_mm})
        self.wait()


def scan(station):
    """The stages are homed already, and stand at the first path. Returns the waveforms."""
    instruments, acquisition = station.instruments, station.acquisition
    with ExitStack() as stack:

        def port(settings):
            return stack.enter_context(serial.serial_for_url(settings.address, timeout=5))

        laser, probe = (Stage(port(it), it) for it in instruments.stages.values())
        shutter = port(instruments.source)
        scope = pyvisa.ResourceManager("@py").open_resource(
            instruments.scope.address, read_termination="\n", write_termination="\n"
        )
        stack.callback(scope.close)

        def tell_shutter(command):
            shutter.write(f"{command}\r".encode())
            return shutter.read_until(b">").split()[-2].decode()

        scope.query(
            ":HEAD OFF;:ACQ:STATE STOP;STOPA SEQ;:TRIG:A:MOD NORM;EDGE:SOU AUX;:TRIG:AUXL 1.4;"
            f":HOR:MODE MAN;:HOR:MODE:SAMPLER {acquisition.sample_rate_hz};"
            f":HOR:MODE:RECO {acquisition.samples};:HOR:DEL:MOD OFF;:HOR:POS 0;"
            f":CH1:SCA {acquisition.range_v / 5};:ACQ:MOD AVE;NUMAV {acquisition.shots};"
            f":DAT:SOU CH1;ENC SRI;STAR 1;STOP {acquisition.samples};:WFMO:BYT_N 2;*OPC?"
        )
        waveforms, lift = [], probe.settings.lift
        placed_mm = raster(station)[0][1]
        for laser_mm, probe_mm in raster(station):
            laser.start_to(laser_mm)
            if probe_mm != placed_mm:
                probe.lift_to(lift.raised_mm)
                probe.start_to(placed_mm := probe_mm)
                probe.wait()
                probe.lift_to(lift.lowered_mm)
            laser.wait()
            time.sleep(laser.settings.settle_s)
            # The command toggles, so the state is read first.
            if tell_shutter("ens?") == "0":
                tell_shutter("ens")
            scope.query(":ACQ:STATE RUN;STATE?")
            while scope.query(":ACQ:STATE?") != "0":
                time.sleep(0.005)
            tell_shutter("ens")
            while tell_shutter("closed?") != "1":
                pass
            volts_per_code = float(scope.query(":WFMO:YMU?"))
            codes = scope.query_binary_values(":CURV?", "h", container=np.array)
            waveforms.append(volts_per_code * codes)
        return waveforms
