task: fly
