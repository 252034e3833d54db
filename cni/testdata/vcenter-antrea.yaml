apiVersion: crd.antrea.io/v1beta1
kind: ClusterNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: block-vcenter
spec:
  appliedTo:
  - namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - vmware-system-csi
  - namespaceSelector:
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
  - namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: kube-system
    podSelector:
      matchExpressions:
      - key: k8s-app
        operator: NotIn
        values:
        - vsphere-cloud-controller-manager
  egress:
  - action: Drop
    name: egress-1
    ports:
    - port: 443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 192.168.1.1/32
  priority: 10
  tier: emergency
