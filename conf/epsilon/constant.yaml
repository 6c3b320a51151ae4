name: constant
# Setting either key sets the value.
start: ${.end}
end: 0.1
