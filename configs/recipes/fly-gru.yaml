# The task, body and three inputs of Singh et al. (2023), with a GRU.
task: fly
network: {kind: gru}
steps: 20_000_000
validations: 6
validation_episodes: 9600
ppo: {horizon: 64, learning_rate: 0.002, discount: 0.996, guessing: 0.5, entropy: 0.002, reward_scale: 0.01}
fly:
  conditions: [constant, sparse, sparser, switch-once, switch-many, switch-many, switch-many, switch-many]
