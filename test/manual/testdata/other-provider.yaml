apiVersion: karpenter-ibm.sh/v1alpha1
kind: IBMNodeClass
metadata:
  name: default
spec:
  region: eu-de
  vpc: r010-11111111-2222-3333-4444-555555555555
  image: ibm-debian-12-10-minimal-amd64-1
  resourceGroup: Default
  apiServerEndpoint: https://10.243.65.4:6443
  zone: eu-de-1
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: default
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter-ibm.sh, kind: IBMNodeClass, name: default}
      requirements:
        - {key: karpenter-ibm.sh/instance-family, operator: In, values: [bx2]}
