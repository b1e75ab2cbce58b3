# A furnished house (map by MAPIR, University of Málaga), kept beside the checkout. Each seed draws the draught.
arena: {map: ../../shared/data/house-map/_occupancy.yaml}
robot: {start: [3.0, 7.7, 1]}
sensors:
  nose: {measures: gas, mount: [0.15, 0, 0]}
  vane: {measures: wind}
world:
  wind: {speed: 0.4}
