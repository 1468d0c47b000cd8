# A 102 x 1.5 mm aluminium pipe, inspected both ways with T(0,1) from two magnetostrictive coils.
# Units are in the key names. `toneburst check` validates this file.
name: pipe
kind: pipe

pipe:
  material: {longitudinal_m_per_s: 6320, shear_m_per_s: 3130}  # at 20 C
  outer_diameter_mm: 102
  wall_mm: 1.5
  attenuation_db_per_m: 0.3  # for each metre travelled

# From the drawing. Forward, which is positive, runs from coil 1 toward coil 2.
# These are not damage, and they calibrate velocity and size in every scan.
known_features:
  - {label: pipe_end, distance_m: -2.2}
  - {label: weld, distance_m: -1.3}
  - {label: weld, distance_m: 1.5}
  - {label: pipe_end, distance_m: 3.8}

excitation:
  frequency_hz: 128.0e+3  # echoes are named at this one
  other_frequencies_hz: [96.0e+3, 160.0e+3]  # a defect can reflect little at one wavelength
  cycles: 5
  amplitude_v: 2  # peak, at the generator
  drive: inverted_delay  # or carrier_shift

transducer:
  # spacing_mm: 6.1  # as built; the default is a quarter wavelength
  scope_inputs: [1, 2]
  ring_down_cycles: 6
  full_echo_v: 1.0  # `toneburst calibrate` measures this, and the channels' mismatch

# From your own data sheets, all as peaks. A drive past any of these limits is refused.
electronics:
  amplifier_gain: 50
  amplifier_limit_v: 150
  amplifier_limit_a: 4
  load_ohm: 50
  coil_limit_v: 200
  protection_limit_v: 300
  protection_clamp_v: 4

safety:
  max_amplitude_v: 3  # at the generator
  max_duty_percent: 5

# These are the addresses that `toneburst simulate` serves. Replace them with your own, such as
# TCPIP::my-scope::inst0::INSTR.
instruments:
  scope:
    driver: tektronix
    address: TCPIP::127.0.0.1::4000::SOCKET
  source:
    driver: afg
    address: TCPIP::127.0.0.1::4001::SOCKET

acquisition:
  sample_rate_hz: 1.0e+6
  samples: 3000  # 4.6 m each way
  shots: 50  # averaged for each direction
  trigger:
    source: AUX  # where the generator's trigger output is connected
    level_v: 1.4

analysis:
  call_level_percent: 2  # of a full reflection
  # model: my-pipe.safetensors  # from `toneburst train`; needed for any other pipe or frequency

# What `toneburst serve` runs by itself. Without any, it scans only when asked.
# campaigns:
#   - {name: nightly, cron: "30 2 * * *", time_zone: Europe/Oslo, shots: 32}
#   - {name: quick, every_s: 3600, shots: 4}  # frequencies_hz: [...] picks some of those above

# Used only by --simulate, `simulate` and `demo`. Analysis never sees it.
simulation:
  seed: 1
  realtime: false
  faults: []
  pipe:
    temperature_c: 23
    spacing_error_percent: 2
    transmit: {gain: 1.03, delay_s: 2.0e-8}
    receive: {gain: 0.98}
    features:
      - {label: pipe_end, distance_m: -2.2}
      - {label: weld, distance_m: -1.3}
      - {label: groove, distance_m: -0.7, cross_section_percent: 6}
      - {label: weld, distance_m: 1.5}
      - {label: corrosion, distance_m: 2.4, cross_section_percent: 12}
      - {label: pipe_end, distance_m: 3.8}
