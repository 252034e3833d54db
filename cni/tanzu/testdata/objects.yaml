apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: shop
  namespace: retail
spec:
  clusterNetwork:
    services:
      cidrBlocks: ["198.48.0.0/12"]
    pods:
      cidrBlocks: ["192.0.0.0/16"]
    serviceDomain: cluster.local
  topology:
    class: tanzukubernetescluster
    version: v1.27.5---vmware.1-tkg.1
    controlPlane:
      replicas: 1
    workers:
      machineDeployments:
        - class: node-pool
          name: workers
          replicas: 1
    variables:
      - name: vmClass
        value: best-effort-small
      - name: storageClass
        value: gold
---
apiVersion: run.tanzu.vmware.com/v1alpha3
kind: ClusterBootstrap
metadata:
  annotations:
    tkg.tanzu.vmware.com/add-missing-fields-from-tkr: v1.27.5+vmware.1-tkg.1
  name: shop
  namespace: retail
spec:
  additionalPackages:
    - refName: metrics-server*
  cni:
    refName: calico*
    valuesFrom:
      providerRef:
        apiGroup: cni.tanzu.vmware.com
        kind: CalicoConfig
        name: shop
---
apiVersion: cni.tanzu.vmware.com/v1alpha1
kind: CalicoConfig
metadata:
  name: shop
  namespace: retail
  labels: {team: web}
spec:
  calico:
    config:
      vethMTU: 0
