name: "prioritized"
