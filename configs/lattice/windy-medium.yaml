# The windy case of OTTO's benchmark (Loisy and Heinonen 2023), with detections.
size: [81, 41]
model: {emission: 2.5, lifetime: 37.5, wind: [2, 0], radius: 1, dimensions: 3}
hit_classes: 2
start: [65, 20]
