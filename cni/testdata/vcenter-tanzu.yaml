apiVersion: crd.antrea.tanzu.vmware.com/v1alpha1
kind: TierEntitlement
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: vcenter-edit-tiers
spec:
  permission: edit
  tiers:
  - emergency
  - securityops
  - networkops
  - platform
---
apiVersion: crd.antrea.tanzu.vmware.com/v1alpha1
kind: TierEntitlementBinding
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: vcenter-edit-tiers
spec:
  subjects:
  - kind: User
    name: admin
  tierEntitlement: vcenter-edit-tiers
---
apiVersion: crd.antrea.io/v1alpha3
kind: ClusterGroup
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: block-vcenter-pods-f84b6a8c
spec:
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - vmware-system-csi
---
apiVersion: crd.antrea.io/v1alpha3
kind: ClusterGroup
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: block-vcenter-pods-6221f1b4
spec:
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
---
apiVersion: crd.antrea.io/v1alpha3
kind: ClusterGroup
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: block-vcenter-pods-2a9470c4
spec:
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: kube-system
  podSelector:
    matchExpressions:
    - key: k8s-app
      operator: NotIn
      values:
      - vsphere-cloud-controller-manager
---
apiVersion: crd.antrea.io/v1alpha3
kind: ClusterGroup
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: block-vcenter-cidrs-8aa76e32
spec:
  ipBlocks:
  - cidr: 192.168.1.1/32
---
apiVersion: crd.antrea.io/v1alpha1
kind: ClusterNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: block-vcenter
spec:
  appliedTo:
  - group: block-vcenter-pods-f84b6a8c
  - group: block-vcenter-pods-6221f1b4
  - group: block-vcenter-pods-2a9470c4
  egress:
  - action: Drop
    name: egress-1
    ports:
    - port: 443
      protocol: TCP
    to:
    - group: block-vcenter-cidrs-8aa76e32
  priority: 10
  tier: emergency
