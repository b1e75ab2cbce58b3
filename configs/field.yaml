# Random sites: each seed draws its own arena, wind, release rate, sensor, source and start.
arena: {bounds: [0, 0, 20, 12]}  # replaced by each seed's own
sensors:
  nose: {measures: gas, mount: [0.15, 0, 0]}
  vane: {measures: wind}
world:
  start: anywhere
  random_site:
    arena_m: [6, 60]
    crossings: 15
    wind_speed: [0.3, 3]
    meander_deg: [5, 30]
    release_range: 1000
    pid_share: 0.25
    rise_s: [0.5, 5]
    recovery_s: [5, 20]
