apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: default-iks-resizing
  uid: 0b9d7e52-31a6-4f8c-b4e0-7c5a2d918f33
  labels: {karpenter.sh/nodepool: default, topology.kubernetes.io/region: eu-de, topology.kubernetes.io/zone: eu-de-1}
  annotations:
    karpenter.ibm.sh/iks-launch: '{"region":"eu-de","cluster":"cluster-1","pool":"pool-1","size":3,"before":["kube-w1","kube-w2"]}'
spec:
  nodeClassRef: {group: karpenter.ibm.sh, kind: IBMNodeClass, name: iks}
