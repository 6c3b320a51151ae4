name: multiplicative
start: 1.0
