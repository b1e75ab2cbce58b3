# The field suite with up to five boxes and walls.
arena: {bounds: [0, 0, 20, 12]}  # replaced by each seed's own
sensors:
  nose: {measures: gas, mount: [0.15, 0, 0]}
  vane: {measures: wind}
world:
  start: anywhere
  random_site: {obstacles: 5}
