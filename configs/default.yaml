# A 20 x 12 m yard and a small robot with one slow, uncalibrated MOX sensor and an anemometer.
# Each seed draws the wind's direction, the source, and a start outside the plume.
rate_hz: 10
time_limit_s: 600
arena: {bounds: [0, 0, 20, 12]}
robot: {max_speed: 0.5, max_turn_rate: 1.5, max_accel: 0.5, radius: 0.2}
policy: {name: infotaxis}
sensors:
  nose: {measures: gas, kind: mox, mount: [0.15, 0, 0]}
  vane: {measures: wind}
world:
  source: {rate: 0.5}
  wind: {speed: 0.8, meander_deg: 12}
