---
apiVersion: cni.tanzu.vmware.com/v1alpha1
kind: CalicoConfig
metadata:
  name: shop
  namespace: retail
spec:
  calico:
    config:
      ipv4AutodetectionMethod: interface=eth.*
      skipCNIBinaries: true
      vethMTU: 1440
---
apiVersion: run.tanzu.vmware.com/v1alpha3
kind: ClusterBootstrap
metadata:
  annotations:
    tkg.tanzu.vmware.com/add-missing-fields-from-tkr: v1.27.5---vmware.1-tkg.1
  name: shop
  namespace: retail
spec:
  additionalPackages:
  - refName: metrics-server*
  - refName: secretgen-controller*
  - refName: pinniped*
  cni:
    refName: calico*
    valuesFrom:
      providerRef:
        apiGroup: cni.tanzu.vmware.com
        kind: CalicoConfig
        name: shop
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: shop
  namespace: retail
spec:
  clusterNetwork:
    pods:
      cidrBlocks:
      - 100.96.0.0/11
    serviceDomain: cluster.local
    services:
      cidrBlocks:
      - 100.64.0.0/13
  topology:
    class: tanzukubernetescluster
    controlPlane:
      replicas: 1
    variables:
    - name: vmClass
      value: small
    - name: storageClass
      value: gold
    version: v1.27.5+vmware.1-tkg.1
    workers:
      machineDeployments:
      - class: node-pool
        name: workers
        replicas: 2
        variables:
          overrides:
          - name: vmClass
            value: large
