# A 1.8 mm aluminium plate, struck by a laser and heard by a contact probe, over 450 paths.
# Units are in the key names. `toneburst check` validates this file.
name: plate
kind: plate

plate:
  material: {longitudinal_m_per_s: 6320, shear_m_per_s: 3130}  # at 20 C
  thickness_mm: 1.8
  size_mm: [500, 500]  # the origin is the centre

# In each sweep, every laser position (E) is paired with every probe position (R).
layout:
  - laser: {from_mm: [-140, -160], to_mm: [140, -160], positions: 15}  # E1-E15
    probe: {from_mm: [-140, 160], to_mm: [140, 160], positions: 15}    # R1-R15
  - laser: {from_mm: [-160, -140], to_mm: [-160, 140], positions: 15}  # E16-E30
    probe: {from_mm: [160, -140], to_mm: [160, 140], positions: 15}    # R16-R30

# These are the addresses that `toneburst simulate` serves. Replace them with your own, such as
# TCPIP::my-scope::inst0::INSTR or /dev/ttyUSB0.
instruments:
  scope:
    driver: tektronix
    address: TCPIP::127.0.0.1::4000::SOCKET
  source:
    driver: sc10  # a shutter in front of a free-running laser
    address: socket://127.0.0.1:4001
    laser_rate_hz: 10
  stages:
    laser:
      driver: zaber
      address: socket://127.0.0.1:4002
      microstep_um: 0.49609375
      origin_mm: [250, 250]  # what the axes read at the plate's centre
    probe:
      driver: zaber
      address: socket://127.0.0.1:4003
      microstep_um: 0.49609375
      origin_mm: [250, 250]
      lift: {raised_mm: 10, lowered_mm: 20}  # a third axis, which raises the probe for every move

acquisition:
  sample_rate_hz: 20.0e+6
  samples: 6000
  shots: 8  # averaged for each path
  # enough_signal_to_noise: 50  # stop there, after at least 3 shots and at most `shots`
  scope_input: 1
  trigger:
    source: AUX  # where the laser's sync is connected
    level_v: 1.4
    delay_s: 0  # from the sync edge to the light pulse; `toneburst calibrate` finds it

safety:
  interlocked_enclosure: false  # until it is, a scheduled scan waits for an operator's arming
  # max_shots_per_spot: 200  # in one scan; ranging and retakes count

analysis:
  # For another plate, `toneburst dispersion` proposes these two, the sample rate and the samples.
  band_hz: [825.0e+3, 1045.0e+3]  # around the A1 cut-off, 869 kHz in this plate
  gate_s: 75.0e-6
  thickness_tolerance_percent: 2.5  # a mean thickness further from the nominal one is damage
  # model: my-plate.safetensors  # from `toneburst train`; needed for any other plate

# What `toneburst serve` runs by itself. Without any, it scans only when asked.
# campaigns:
#   - {name: nightly, cron: "30 2 * * *", time_zone: Europe/Oslo, shots: 32}
#   - {name: centre, every_s: 3600, region: {x_mm: [-40, 40], y_mm: [40, 120]}}
#   - {name: quick, coarse: true}  # `toneburst scan --campaign quick` runs one by hand

# Used only by --simulate, `simulate` and `demo`. Analysis never sees it.
simulation:
  seed: 1
  realtime: false
  faults: []  # such as beam_blocked
  plate:
    temperature_c: 23
    damages:
      - {x_mm: 0, y_mm: 80, diameter_mm: 40, depth_mm: 0.05}
      # - {x_mm: -60, y_mm: -40, diameter_mm: 44, depth_mm: 0.08, slope: 0.4, irregularity: 0.2}
