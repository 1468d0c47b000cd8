# A 2 mm carbon-fibre plate with 12 bonded transducers behind a switch matrix, over 36 paths.
# The positions are those of the Open Guided Waves plate (Moll et al., 2019).
# Units are in the key names. `toneburst check` validates this file.
name: array
kind: array

composite:
  thickness_mm: 2
  size_mm: [500, 500]  # the origin is a corner
  # Within 10 % will do: each scan's direct waves give the speed in each direction.
  extensional_m_per_s: 5600
  shear_m_per_s: 1285

array:
  # `send` is the relay to the generator, and `receive` the relay to each scope input.
  transducers:
    T1:  {at_mm: [450, 470], send: 101, receive: {1: 201, 2: 301, 3: 401, 4: 501}}
    T2:  {at_mm: [370, 470], send: 102, receive: {1: 202, 2: 302, 3: 402, 4: 502}}
    T3:  {at_mm: [290, 470], send: 103, receive: {1: 203, 2: 303, 3: 403, 4: 503}}
    T4:  {at_mm: [210, 470], send: 104, receive: {1: 204, 2: 304, 3: 404, 4: 504}}
    T5:  {at_mm: [130, 470], send: 105, receive: {1: 205, 2: 305, 3: 405, 4: 505}}
    T6:  {at_mm: [50, 470],  send: 106, receive: {1: 206, 2: 306, 3: 406, 4: 506}}
    T7:  {at_mm: [450, 30],  send: 107, receive: {1: 207, 2: 307, 3: 407, 4: 507}}
    T8:  {at_mm: [370, 30],  send: 108, receive: {1: 208, 2: 308, 3: 408, 4: 508}}
    T9:  {at_mm: [290, 30],  send: 109, receive: {1: 209, 2: 309, 3: 409, 4: 509}}
    T10: {at_mm: [210, 30],  send: 110, receive: {1: 210, 2: 310, 3: 410, 4: 510}}
    T11: {at_mm: [130, 30],  send: 111, receive: {1: 211, 2: 311, 3: 411, 4: 511}}
    T12: {at_mm: [50, 30],   send: 112, receive: {1: 212, 2: 312, 3: 412, 4: 512}}
  paths:
    - between: [T1, T2, T3, T4, T5, T6]
      to: [T7, T8, T9, T10, T11, T12]
  scope_inputs: [1, 2, 3, 4]
  # Damage is located anywhere. Within a region, the network names it too.
  regions:
    region_1: [57.5, 407.5]  # D1 to D4
    region_2: [257.5, 419.5]  # D5 to D8
    region_3: [187.5, 337.5]  # D9 to D12
    region_4: [327.5, 267.5]  # D13 to D16
    region_5: [137.5, 187.5]  # D17 to D20
    region_6: [442.5, 197.5]  # D21 to D24
    region_7: [257.5, 82.5]  # D25 to D28
  region_radius_mm: 25

excitation:
  frequencies_hz: [40.0e+3, 60.0e+3, 80.0e+3]
  cycles: 5
  amplitude_v: 5

# These are the addresses that `toneburst simulate` serves. Replace them with your own, such as
# TCPIP::my-scope::inst0::INSTR.
instruments:
  scope:
    driver: tektronix
    address: TCPIP::127.0.0.1::4020::SOCKET
  source:
    driver: afg
    address: TCPIP::127.0.0.1::4021::SOCKET
  switch:
    driver: scpi
    address: TCPIP::127.0.0.1::4022::SOCKET

acquisition:
  sample_rate_hz: 1.0e+6
  samples: 1000
  shots: 8  # averaged for each path
  range_v: 1
  trigger:
    source: AUX  # where the generator's trigger output is connected
    level_v: 1.4

# An array is judged against healthy scans. Choose them with `toneburst baseline set`, or here:
# monitoring:
#   baseline_scans: 20  # the first ones

# analysis:
#   model: my-array.safetensors  # from `toneburst train`; needed for another layout with regions

# What `toneburst serve` runs by itself. Without any, it scans only when asked.
# campaigns:
#   - {name: nightly, cron: "30 2 * * *", time_zone: Europe/Oslo, shots: 32}
#   - {name: hourly, every_s: 3600}

# Used only by --simulate, `simulate` and `demo`. Analysis never sees it.
simulation:
  seed: 1
  realtime: false
  composite:
    temperature_c: 30
    damages:
      - {x_mm: 335, y_mm: 275, diameter_mm: 10}
    dead: []  # such as T3
    debonded: []
