apiVersion: kubermatic.k8c.io/v1
kind: Seed
metadata:
  name: europe
spec:
  proxySettings:
    httpProxy: http://proxy.example.com:3128 # run by the network team
    noProxy: .svc,.cluster.local,localhost,127.0.0.1
  datacenters:
    hamburg:
      country: DE
      node:
        httpProxy: http://hamburg.example.com:3128
