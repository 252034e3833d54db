apiVersion: crd.antrea.io/v1alpha2
kind: ExternalIPPool
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: outbound
  name: outbound
spec:
  ipRanges:
  - cidr: 192.0.2.0/28
  nodeSelector:
    matchLabels:
      kubernetes.io/os: linux
---
apiVersion: crd.antrea.io/v1alpha2
kind: Egress
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: outbound
  name: shop
spec:
  appliedTo:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: shop
    podSelector: {}
  egressIP: 192.0.2.5
  externalIPPool: outbound
