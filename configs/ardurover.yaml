# A skid-steered ArduPilot Rover with RTK, a TriSonica Mini, and an Arduino that prints a MOX sensor's reading.
# Arm it and select GUIDED yourself: upwind does neither. See docs/devices.md.
rate_hz: 10
time_limit_s: 900
arena:
  bounds: [0, 0, 30, 20]           # metres east and north of the origin
  origin: [52.0, 4.3]              # change it to the latitude and longitude of your south-west corner
robot: {max_speed: 0.7, max_turn_rate: 1.0, max_accel: 0.5, radius: 0.35, start: [24, 6, 3.14]}
policy: {name: infotaxis}
sensors:
  nose:
    measures: gas
    kind: mox
    warmup_s: 60
    mount: [0.3, 0, 0]
    driver: {name: lines, port: /dev/ttyUSB0, baud: 115200, column: 0}
  vane:
    measures: wind
    driver: {name: trisonica, port: /dev/ttyUSB1}
  autopilot:
    measures: pose
    driver: {name: mavlink}        # on the base's link; its uncertainty follows the satellite fix
base: {name: mavlink, port: /dev/ttyACM0, baud: 115200}
world:                             # for `sim` and `hil` only
  source: {x: 8, y: 11, rate: 1.0}
  wind: {speed: 1.0, toward_deg: 0}
  sensors:
    autopilot: {noise: 0.03}       # RTK
