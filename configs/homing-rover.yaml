# The rover of uno-rover.yaml, homing with two unlike MOX sensors and no anemometer.
# List the second sensor among the sketch's channels, as nose_b.
# Stand it at home and run `upwind learn-home`; then name the file that this writes as `home`.
arena: {bounds: [0, 0, 12, 8]}
robot: {max_speed: 0.4, max_turn_rate: 1.5, max_accel: 0.5, radius: 0.15, start: [10, 2, 3.14]}
policy: {name: homing}
sensors:
  nose_a: {measures: gas, warmup_s: 60, mount: [0.12, 0.02, 0], driver: {name: upwind, channel: nose}}
  nose_b: {measures: gas, warmup_s: 60, mount: [0.12, -0.02, 0], driver: {name: upwind, channel: nose_b}}
base: {name: upwind, port: /dev/ttyACM0, wheel_base: 0.2, ticks_per_meter: 6500}
world:                             # for `sim` and `hil` only
  landscape: {home: [4, 5], gradient: 1.5, noise_m: 1}
  sensors:
    pose: {odometry_drift: 0.01}
