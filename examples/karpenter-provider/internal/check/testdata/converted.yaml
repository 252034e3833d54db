apiVersion: karpenter.ibm.sh/v1alpha1
kind: IBMNodeClass
metadata: {name: web}
spec:
  region: us-south
  vpc: my-vpc
  image: my-image
  userData: "docker ps --format {{\"{{\"}}.ID}}"
  bootstrapMode: user-data
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: web-ibm}
spec:
  template:
    spec:
      nodeClassRef: {kind: IBMNodeClass, name: web, group: karpenter.ibm.sh}
      requirements: [{key: karpenter.ibm.sh/instance-family, operator: In, values: [bx2]}]
      taints: [{key: karpenter-ibm.sh/provisioned, effect: NoSchedule}]
