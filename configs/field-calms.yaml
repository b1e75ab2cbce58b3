# The field suite with a calm of 25 s in every 90.
arena: {bounds: [0, 0, 20, 12]}  # replaced by each seed's own
sensors:
  nose: {measures: gas, mount: [0.15, 0, 0]}
  vane: {measures: wind}
world:
  start: anywhere
  random_site: {}
  wind: {calms: {every_s: 90, for_s: 25}}
