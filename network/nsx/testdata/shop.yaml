CLUSTER_NAME: shop
CLUSTER_CIDR: 100.96.0.0/11
NSXT_POD_ROUTING_ENABLED: "true"
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: shop-control-plane-x7k2p
    uid: 0b6c3f0e-5a52-4c0b-9d3e-1f2a7c9e4b01
  spec:
    podCIDR: 100.96.0.0/24
  status:
    addresses:
    - {type: Hostname, address: shop-control-plane-x7k2p}
    - {type: ExternalIP, address: 195.115.4.110}
    - {type: InternalIP, address: 195.115.4.10}
- apiVersion: v1
  kind: Node
  metadata:
    name: shop-md-0-9fj4d
    uid: 7d1e8a44-02c9-4f6a-8b57-c3d5e6f7a802
  spec:
    podCIDR: 100.96.1.0/24
    podCIDRs: [100.96.1.0/24]
  status:
    addresses:
    - {type: ExternalIP, address: 195.115.4.11}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: default, name: web}
  spec: {nodeName: shop-md-0-9fj4d}
  status: {phase: Running, podIP: 100.96.1.5}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: kube-system, name: antrea-agent}
  spec: {nodeName: shop-md-0-9fj4d, hostNetwork: true}
  status: {phase: Running, podIP: 195.115.4.11}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: default, name: finished}
  spec: {nodeName: shop-md-0-gone}
  status: {phase: Succeeded, podIP: 100.96.7.5}
