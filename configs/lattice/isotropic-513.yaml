# isotropic-53 on a finer lattice: lambda = 3 x 513 / 53, R = 2.
size: [513, 513]
model: {emission: 2, lifetime: 843.190103240}
hit_classes: 4
max_steps: 31887
stop_when_stuck: true
