name: "soft"
