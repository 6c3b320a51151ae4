name: exponential
start: 1.0
