apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: storage
  name: storage
  namespace: default
spec:
  config: '{"cniVersion":"0.3.1","name":"storage","type":"macvlan","master":"eth1","mode":"bridge","mtu":9000,"capabilities":{"mac":true},"ipam":{"type":"whereabouts","range":"192.0.2.0/24","range_start":"192.0.2.10","range_end":"192.0.2.99"}}'
---
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata:
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: office
  name: office
  namespace: default
spec:
  config: '{"cniVersion":"0.3.1","name":"office","type":"ipvlan","master":"eth1.100","capabilities":{"ips":true},"ipam":{"type":"static","routes":[{"dst":"198.51.100.0/24","gw":"192.0.2.1"}]}}'
---
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata:
  annotations:
    k8s.v1.cni.cncf.io/resourceName: intel.com/sriov
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: fast
  name: fast
  namespace: default
spec:
  config: '{"cniVersion":"0.3.1","name":"fast","type":"sriov","vlan":100,"capabilities":{"mac":true},"ipam":{"type":"host-local","subnet":"192.0.2.0/24","rangeStart":"192.0.2.100","gateway":"192.0.2.1"}}'
---
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata:
  annotations:
    k8s.v1.cni.cncf.io/resourceName: intel.com/dpdk
  labels:
    app.kubernetes.io/managed-by: joinery
    app.kubernetes.io/part-of: raw
  name: raw
  namespace: default
spec:
  config: '{"cniVersion":"0.3.1","name":"raw","type":"sriov","capabilities":{"mac":true}}'
