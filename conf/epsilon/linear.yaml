name: linear
start: 1.0
