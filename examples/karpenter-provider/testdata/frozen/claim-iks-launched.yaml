apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: default-iks-launched
  uid: 0b9d7e52-31a6-4f8c-b4e0-7c5a2d918f33
  labels: {karpenter.sh/nodepool: default, topology.kubernetes.io/region: eu-de, topology.kubernetes.io/zone: eu-de-1}
  annotations:
    karpenter.ibm.sh/iks-launch: '{"region":"eu-de","cluster":"cluster-1","pool":"pool-1","worker":"kube-w3"}'
spec:
  nodeClassRef: {group: karpenter.ibm.sh, kind: IBMNodeClass, name: iks}
status:
  providerID: ibm://0123abcd///cluster-1/kube-w3
