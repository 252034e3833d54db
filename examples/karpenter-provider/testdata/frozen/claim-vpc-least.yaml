apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: default-vpc-least
  uid: 0b9d7e52-31a6-4f8c-b4e0-7c5a2d918f33
  labels: {karpenter.sh/nodepool: default, topology.kubernetes.io/region: eu-de, topology.kubernetes.io/zone: eu-de-1}
  annotations:
    karpenter.ibm.sh/vpc-id: r010-vpc
    karpenter.ibm.sh/subnet-id: 02b7-subnet
    karpenter.ibm.sh/security-group-ids: r010-sg-a,r010-sg-b
    karpenter.ibm.sh/hourly-price: "0.192"
    karpenter.ibm.sh/nodeclass-hash: "44136fa355b3678a"
    karpenter.ibm.sh/nodeclass-hash-version: "1"
    karpenter.ibm.sh/cluster-minor-version: "1.34"
    karpenter.ibm.sh/cluster-ca-hash: "d98e84079662b568"
spec:
  nodeClassRef: {group: karpenter.ibm.sh, kind: IBMNodeClass, name: least}
status:
  providerID: ibm://0123abcd///cluster-1/02b7_9f2c
  nodeName: default-0d10981ccb-79eb1699f5
  imageID: r010-image
