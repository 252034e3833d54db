apiVersion: cilium.io/v2
kind: CiliumClusterwideNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: block-vcenter
specs:
- egressDeny:
  - toCIDRSet:
    - cidr: 192.168.1.1/32
    toPorts:
    - ports:
      - port: "443"
        protocol: TCP
  enableDefaultDeny:
    egress: false
    ingress: false
  endpointSelector:
    matchExpressions:
    - key: k8s:io.kubernetes.pod.namespace
      operator: NotIn
      values:
      - kube-system
      - vmware-system-csi
    - key: k8s:io.kubernetes.pod.namespace
      operator: Exists
- egressDeny:
  - toCIDRSet:
    - cidr: 192.168.1.1/32
    toPorts:
    - ports:
      - port: "443"
        protocol: TCP
  enableDefaultDeny:
    egress: false
    ingress: false
  endpointSelector:
    matchExpressions:
    - key: k8s:app
      operator: NotIn
      values:
      - vsphere-csi-controller
      - vsphere-csi-node
      - vsphere-csi-node-windows
    matchLabels:
      k8s:io.kubernetes.pod.namespace: vmware-system-csi
- egressDeny:
  - toCIDRSet:
    - cidr: 192.168.1.1/32
    toPorts:
    - ports:
      - port: "443"
        protocol: TCP
  enableDefaultDeny:
    egress: false
    ingress: false
  endpointSelector:
    matchExpressions:
    - key: k8s:k8s-app
      operator: NotIn
      values:
      - vsphere-cloud-controller-manager
    matchLabels:
      k8s:io.kubernetes.pod.namespace: kube-system
