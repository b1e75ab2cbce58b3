# The field suite in real wind from a roof, which often reverses. The recording is kept beside the checkout.
arena: {bounds: [0, 0, 20, 12]}
sensors:
  nose: {measures: gas, mount: [0.15, 0, 0]}
  vane: {measures: wind}
world:
  start: anywhere
  random_site: {wind_speed: [1, 1]}
  wind:
    recording:
      file: ../../shared/data/roof-wind/TOA5_tracer-stationary.tsfast.dat
      time: TIMESTAMP
      dates: true
      u: csat3b_Ux
      v: csat3b_Uy
