apiVersion: policy.networking.k8s.io/v1alpha2
kind: ClusterNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: block-vcenter-1
spec:
  egress:
  - action: Deny
    protocols:
    - tcp:
        destinationPort:
          number: 443
    to:
    - networks:
      - 192.168.1.1/32
  priority: 10
  subject:
    namespaces:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - vmware-system-csi
  tier: Admin
---
apiVersion: policy.networking.k8s.io/v1alpha2
kind: ClusterNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: block-vcenter-2
spec:
  egress:
  - action: Deny
    protocols:
    - tcp:
        destinationPort:
          number: 443
    to:
    - networks:
      - 192.168.1.1/32
  priority: 10
  subject:
    pods:
      namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: vmware-system-csi
      podSelector:
        matchExpressions:
        - key: app
          operator: NotIn
          values:
          - vsphere-csi-controller
          - vsphere-csi-node
          - vsphere-csi-node-windows
  tier: Admin
---
apiVersion: policy.networking.k8s.io/v1alpha2
kind: ClusterNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: block-vcenter-3
spec:
  egress:
  - action: Deny
    protocols:
    - tcp:
        destinationPort:
          number: 443
    to:
    - networks:
      - 192.168.1.1/32
  priority: 10
  subject:
    pods:
      namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchExpressions:
        - key: k8s-app
          operator: NotIn
          values:
          - vsphere-cloud-controller-manager
  tier: Admin
