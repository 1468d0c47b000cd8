"""The baseline: a plate scan as a competent lab would script it, without toneburst's pipeline.

The scope averages, pyvisa reads it, `sosfiltfilt` filters, the paper's LW-CSC runs as written, and
QCoDeS commits each path. Equation 15 gives the image. The network is untrained, which costs the
same. It neither ranges the scope, nor checks shots, nor sizes damage.

Usage: python benchmarks/lab_script.py RECORDING FOLDER
"""

import csv
import json
import subprocess
import sys
import time
from pathlib import Path

RATE_HZ, SAMPLES, GATE_SAMPLES = 20e6, 6000, 1500
BAND_HZ, A1_MM_PER_S, SIGMA_MM = (825e3, 1045e3), 2.8e6, 10.0


def scan(recording, folder, bench):
    import numpy as np
    import pyvisa
    import torch
    from literal import literal_ml_ista, paper_lw_csc
    from matplotlib.figure import Figure
    from qcodes.dataset import Measurement, initialise_or_create_database_at, new_experiment
    from scipy.signal import butter, sosfiltfilt

    with (recording / "manifest.csv").open() as file:
        rows = list(csv.DictReader(file))
    columns = ("tx_x_mm", "tx_y_mm", "rx_x_mm", "rx_y_mm")
    paths = {row["path"]: np.array([row[it] for it in columns], float) for row in rows}
    shots = len(rows) // len(paths)

    manager = pyvisa.ResourceManager("@py")
    scope, switch = (
        manager.open_resource(it, read_termination="\n", write_termination="\n")
        for it in bench.stdout.readline().split()
    )
    # Commands are joined to a query throughout, which avoids the write-then-query stall.
    scope.query(
        ":HEAD OFF;:ACQ:STATE STOP;STOPA SEQ;:TRIG:A:MOD NORM;EDGE:SOU AUX;:TRIG:AUXL 1.4;"
        f":ACQ:MOD {f'AVE;NUMAV {shots}' if shots > 1 else 'SAM'};"
        f":DAT:SOU CH1;ENC SRI;STAR 1;STOP {SAMPLES};:WFMO:BYT_N 2;*OPC?"
    )
    sections = butter(4, BAND_HZ, "bandpass", fs=RATE_HZ, output="sos")
    network = paper_lw_csc()

    folder.mkdir()
    initialise_or_create_database_at(folder / "scan.db")
    measurement = Measurement(new_experiment("scan", "plate"))
    measurement.register_custom_parameter("path")
    measurement.register_custom_parameter("volts", paramtype="array", setpoints=["path"])
    measurement.register_custom_parameter("damaged", setpoints=["path"])

    chances = []
    with measurement.run() as saver, torch.inference_mode():
        started = time.perf_counter(), time.process_time()
        for number, ends_mm in enumerate(paths.values()):
            switch.query(f":ROUT:OPEN:ALL;:ROUT:CLOS (@{number});*OPC?")
            running = scope.query(":ACQ:STATE RUN;STATE?")
            while running != "0":
                running = scope.query(":ACQ:STATE?")
            scale, zero_code, zero_v = scope.query_ascii_values(
                ":WFMO:YMU?;YOF?;YZE?", separator=";"
            )
            codes = scope.query_binary_values(":CURV?", "h", container=np.array)
            volts = (codes - zero_code) * scale + zero_v

            first = int(np.hypot(*(ends_mm[2:] - ends_mm[:2])) / A1_MM_PER_S * RATE_HZ)
            gated = sosfiltfilt(sections, volts)[first : first + GATE_SAMPLES]
            signal = torch.from_numpy((gated / np.abs(gated).max()).astype(np.float32))
            chances.append(literal_ml_ista(network, signal).softmax(1)[0, 1].item())

            saver.add_result(("path", number), ("volts", volts), ("damaged", chances[-1]))
            saver.flush_data_to_database()
        wall_s, cpu_s = time.perf_counter() - started[0], time.process_time() - started[1]

    axis_mm = np.linspace(-160, 160, 161)
    pixels, image = axis_mm + 1j * axis_mm[:, None], np.zeros((161, 161))
    # As many paths as the paper's damage crosses.
    for index in np.argsort(chances)[-len(paths) // 6 :]:
        start, end = list(paths.values())[index].view(complex)
        along = np.clip(((pixels - start) / (end - start)).real, 0, 1)
        image += np.exp(-((np.abs(pixels - start - along * (end - start)) / SIGMA_MM) ** 2))
    figure = Figure()
    figure.colorbar(figure.subplots().imshow(image, origin="lower", extent=(-160, 160) * 2))
    figure.savefig(folder / "image.png")
    return {"wall_s": wall_s / len(paths), "cpu_s": cpu_s / len(paths)}


def play(recording):
    """The simulated scope and switch that a replay uses, until standard input ends."""
    from toneburst.daemon.recordings.opening import open_recording
    from toneburst.daemon.recordings.shots import load_shots
    from toneburst.daemon.simulation.benches import PlayingBench
    from toneburst.drivers.simulated.player import Player

    traces = open_recording(recording).scans[0].traces
    bench = PlayingBench(Player(lambda it: (traces[it].time, load_shots(traces[it].shots_at))))
    print(bench.instruments.scope.address, bench.instruments.switch.address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    if sys.argv[1] == "--play":
        play(Path(sys.argv[2]))
    else:
        # Started first, so that it loads while the script does.
        command = [sys.executable, __file__, "--play", sys.argv[1]]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as player:
            print(json.dumps(scan(Path(sys.argv[1]), Path(sys.argv[2]), player)))
