# The field suite with a source that is off for 20 s in every 60.
arena: {bounds: [0, 0, 20, 12]}  # replaced by each seed's own
sensors:
  nose: {measures: gas, mount: [0.15, 0, 0]}
  vane: {measures: wind}
world:
  start: anywhere
  random_site: {}
  source: {on_s: 40, off_s: 20}
