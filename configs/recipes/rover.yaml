# A wheeled robot with one slow, uncalibrated gas sensor, on random sites.
task: rover
network: {kind: gru}
steps: 32_000_000
validations: 8
validation_episodes: 2048
ppo: {agents: 1024, discount: 0.995, entropy: 0.001}
rover:
  sites: {field: 0.85, field-no-vane: 0.15}
  speeds: [0.2, 1.5]
