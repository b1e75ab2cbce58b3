# The larger isotropic case of OTTO's benchmark (Loisy and Heinonen 2023): lambda = 3, R = 2.
size: [53, 53]
model: {emission: 2, lifetime: 9}
max_steps: 2188
stop_when_stuck: true
