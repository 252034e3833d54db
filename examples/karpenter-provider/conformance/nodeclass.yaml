apiVersion: karpenter.ibm.sh/v1alpha1
kind: IBMNodeClass
metadata:
  name: default
  annotations:
    # One spec needs a machine whose Node an admission policy refuses, which preflight would not let launch.
    karpenter.ibm.sh/waive: nodeclass.join-refused
spec:
  region: eu-de
  vpc: eu-de-default-vpc
  image: ibm-ubuntu-24-04-2-minimal-amd64-1
  securityGroups: [k8s-workers]
