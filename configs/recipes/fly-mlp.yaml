# The baseline of Singh et al. (2023): no memory but the last few steps. They try 2 to 12.
task: fly
network: {kind: mlp, history: 12}
steps: 20_000_000
validations: 3
validation_episodes: 9600
ppo: {horizon: 64, learning_rate: 0.0015, discount: 0.997, entropy: 0.002, reward_scale: 0.01}
fly:
  conditions: [constant, sparse, sparser, switch-once, switch-many, switch-many, switch-many, switch-many]
