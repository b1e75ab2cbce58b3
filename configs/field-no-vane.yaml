# The field suite without an anemometer: the wind's direction is given, about 10 degrees wrong.
arena: {bounds: [0, 0, 20, 12]}  # replaced by each seed's own
sensors:
  nose: {measures: gas, mount: [0.15, 0, 0]}
wind: {toward_deg: 0}  # replaced by each seed's own
world:
  start: anywhere
  random_site: {stated_wind_error_deg: 10}
