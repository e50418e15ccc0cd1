tag: "8"
replicas: 2
