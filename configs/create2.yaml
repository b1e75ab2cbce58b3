# An iRobot Create 2 with a Gill WindSonic, and an Arduino that prints a MOX sensor's reading ten times a second.
# A Create 2 keeps driving if its host dies or its cable comes out: see docs/safety.md.
rate_hz: 10
time_limit_s: 600
arena: {bounds: [0, 0, 12, 8]}
robot: {max_speed: 0.35, max_turn_rate: 1.2, max_accel: 0.5, radius: 0.18, start: [10, 2, 3.14]}
policy: {name: infotaxis}
sensors:
  nose:
    measures: gas
    kind: mox
    warmup_s: 60
    mount: [0.15, 0, 0]
    driver: {name: lines, port: /dev/ttyACM0, baud: 115200, column: 0}
  vane:
    measures: wind
    driver: {name: windsonic, port: /dev/ttyUSB1}
base: {name: create2, port: /dev/ttyUSB0}
world:                             # for `sim` and `hil` only
  source: {x: 3, y: 5, rate: 0.3}
  wind: {speed: 0.6, toward_deg: 0}
  sensors:
    vane: {rate_hz: 4}             # its fastest setting; it leaves the factory at 1 Hz
    pose: {odometry_drift: 0.01}
