owner: 6f1c2a9e-4b7d-4c35-9a08-d2e5b1f37c64
tag: joinery-cluster:0d10981ccb5536d673686ddf8b9fb4e3
instances:
  - group: "default"
    launch: 0b9d7e52-31a6-4f8c-b4e0-7c5a2d918f33
    name: default-0d10981ccb-79eb1699f5
    volumeTags: ["joinery-cluster:0d10981ccb5536d673686ddf8b9fb4e3", "joinery-instance:default-0d10981ccb-79eb1699f5"]
  - group: "GPU.Pool_2"
    launch: 0b9d7e52-31a6-4f8c-b4e0-7c5a2d918f33
    name: gpu-pool-2-0d10981ccb-79eb1699f5
    volumeTags: ["joinery-cluster:0d10981ccb5536d673686ddf8b9fb4e3", "joinery-instance:gpu-pool-2-0d10981ccb-79eb1699f5"]
  - group: "a-very-long-pool-name-indeed"
    launch: 0b9d7e52-31a6-4f8c-b4e0-7c5a2d918f33
    name: a-very-long-pool-n-0d10981ccb-79eb1699f5
    volumeTags: ["joinery-cluster:0d10981ccb5536d673686ddf8b9fb4e3", "joinery-instance:a-very-long-pool-n-0d10981ccb-79eb1699f5"]
  - group: "2026"
    launch: 0b9d7e52-31a6-4f8c-b4e0-7c5a2d918f33
    name: node-0d10981ccb-79eb1699f5
    volumeTags: ["joinery-cluster:0d10981ccb5536d673686ddf8b9fb4e3", "joinery-instance:node-0d10981ccb-79eb1699f5"]
providerIDs:
  - {text: "ibm://0123abcd///cluster-1/02b7_9f2c", prefix: "ibm://0123abcd///cluster-1/", region: "", instance: 02b7_9f2c}
  - {text: "ibm:///eu-de/02b7_9f2c", prefix: "ibm:///eu-de/", region: eu-de, instance: 02b7_9f2c}
