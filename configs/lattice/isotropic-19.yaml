# The smaller isotropic case of OTTO's benchmark (Loisy and Heinonen 2023): lambda = 1, R = 1.
size: [19, 19]
model: {emission: 1, lifetime: 1}
max_steps: 642
stop_when_stuck: true
