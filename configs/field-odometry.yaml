# The field suite with a pose that drifts.
arena: {bounds: [0, 0, 20, 12]}  # replaced by each seed's own
sensors:
  nose: {measures: gas, mount: [0.15, 0, 0]}
  vane: {measures: wind}
world:
  start: anywhere
  random_site: {}
  sensors: {pose: {odometry_drift: 0.01}}
