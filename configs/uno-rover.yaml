# A home-built rover: an Arduino Uno with the reference firmware, a MOX sensor on A0 and a TriSonica Mini.
# docs/first-robot.md builds it. In your copy, change the ports, the measurements and the room.
rate_hz: 10
time_limit_s: 600
arena: {bounds: [0, 0, 8, 6]}
robot: {max_speed: 0.3, max_turn_rate: 1.5, max_accel: 0.5, radius: 0.15, start: [6.5, 1.5, 3.14]}
policy: {name: infotaxis}
sensors:
  nose:
    measures: gas
    kind: mox
    warmup_s: 60
    mount: [0.12, 0, 0]
    driver: {name: upwind, channel: nose}
  vane:
    measures: wind
    driver: {name: trisonica, port: /dev/ttyUSB0}
base: {name: upwind, port: /dev/ttyACM0, wheel_base: 0.2, ticks_per_meter: 6500}
world:                             # for `sim` and `hil` only
  source: {x: 2, y: 3.5, rate: 0.3}
  wind: {speed: 0.5, toward_deg: 0}
  sensors:
    pose: {odometry_drift: 0.01}
