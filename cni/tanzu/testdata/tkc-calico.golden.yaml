---
apiVersion: run.tanzu.vmware.com/v1alpha3
kind: TanzuKubernetesCluster
metadata:
  name: shop
  namespace: retail
spec:
  settings:
    network:
      cni:
        name: calico
      pods:
        cidrBlocks:
        - 100.96.0.0/11
      serviceDomain: cluster.local
      services:
        cidrBlocks:
        - 100.64.0.0/13
  topology:
    controlPlane:
      replicas: 1
      storageClass: gold
      tkr:
        reference:
          name: v1.27.5---vmware.1-tkg.1
      vmClass: small
    nodePools:
    - name: workers
      replicas: 2
      storageClass: gold
      tkr:
        reference:
          name: v1.27.5---vmware.1-tkg.1
      vmClass: large
