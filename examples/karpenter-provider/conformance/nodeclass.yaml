apiVersion: karpenter.ibm.sh/v1alpha1
kind: IBMNodeClass
metadata:
  name: default
spec:
  region: eu-de
  vpc: eu-de-default-vpc
  image: ibm-ubuntu-24-04-2-minimal-amd64-1
  securityGroups: [k8s-workers]
