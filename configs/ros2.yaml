# A ROS 2 base that takes /cmd_vel and gives /odom, with olfaction_msgs sensors. See docs/ros.md.
# Many ROS bases keep the last velocity if the network fails: set your base's own command timeout.
rate_hz: 10
time_limit_s: 600
arena: {bounds: [0, 0, 8, 6]}
robot: {max_speed: 0.22, max_turn_rate: 1.5, max_accel: 0.5, radius: 0.15, start: [6.5, 1.5, 3.14]}
policy: {name: infotaxis}
sensors:
  nose:
    measures: gas
    kind: mox
    warmup_s: 60
    mount: [0.1, 0, 0]
    falls_with_gas: true           # it is published as a resistance
    driver: {name: ros2, topic: /MOX/Sensor_reading}
  vane:
    measures: wind
    # The message does not say what its direction means, so check these two against your producer.
    driver: {name: ros2, topic: /Anemometer/WindSensor_reading, direction: from, frame: sensor}
base: {name: ros2, topic: /cmd_vel, odometry: /odom}
world:                             # for `sim` only
  source: {x: 2, y: 3.5, rate: 0.3}
  wind: {speed: 0.5, toward_deg: 0}
  sensors:
    pose: {odometry_drift: 0.01}
