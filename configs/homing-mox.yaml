# Homing on two linear gradients with slow, drifting MOX sensors.
# Each seed draws home, the gradients and a start 15 m away. The simulated robot learns home first.
arena: {bounds: [0, 0, 40, 40]}
policy: {name: homing}
sensors:
  nose_a: {measures: gas, kind: mox}
  nose_b: {measures: gas, kind: mox}
world:
  landscape: {kind: linear, noise_m: 3}
