# The field suite in still indoor air: only slow eddies move the gas.
arena: {bounds: [0, 0, 20, 12]}  # replaced by each seed's own
sensors:
  nose: {measures: gas, mount: [0.15, 0, 0]}
  vane: {measures: wind}
world:
  start: anywhere
  random_site: {wind_speed: [0, 0.03]}
  wind: {stirring: 0.05}
