apiVersion: projectcalico.org/v3
kind: Tier
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: joinery-emergency
spec:
  defaultAction: Pass
  order: 50
---
apiVersion: projectcalico.org/v3
kind: GlobalNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: vcenter
  name: joinery-emergency.block-vcenter
spec:
  egress:
  - action: Deny
    destination:
      nets:
      - 192.168.1.1/32
      ports:
      - 443
    protocol: TCP
  order: 10
  selector: has(projectcalico.org/namespace) && (projectcalico.org/namespace not in
    {'kube-system', 'vmware-system-csi'} || projectcalico.org/namespace == 'vmware-system-csi'
    && app not in {'vsphere-csi-controller', 'vsphere-csi-node', 'vsphere-csi-node-windows'}
    || projectcalico.org/namespace == 'kube-system' && k8s-app != 'vsphere-cloud-controller-manager')
  tier: joinery-emergency
  types:
  - Egress
