apiVersion: karpenter.ibm.sh/v1alpha1
kind: IBMNodeClass
metadata: {name: least}
spec: {region: eu-de, vpc: prod, image: ibm-debian-12-10-minimal-amd64-1}
