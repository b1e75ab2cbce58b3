# The task, body and three inputs of Singh et al. (2023), with their vanilla RNN.
task: fly
network: {kind: rnn}
steps: 30_000_000
ppo: {reward_scale: 0.02}
fly:
  conditions: [constant, sparse, sparser, switch-once, switch-many, switch-many]
