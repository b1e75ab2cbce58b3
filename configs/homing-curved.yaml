# Homing among odours that fall off from sources 50 m away.
# Each seed draws home, the gradients and a start 15 m away. The simulated robot learns home first.
arena: {bounds: [0, 0, 40, 40]}
policy: {name: homing}
sensors:
  nose_a: {measures: gas, kind: pid}
  nose_b: {measures: gas, kind: pid}
world:
  landscape: {kind: curved, noise_m: 3, source_distance: 50}
  sensors:                         # no lag, so that each sample carries the whole noise; unlike units
    nose_a: {rise_s: 0.001, recovery_s: 0.001}
    nose_b: {rise_s: 0.001, recovery_s: 0.001, gain: 1000, baseline: 5000, ceiling: 1000000}
