apiVersion: karpenter.ibm.sh/v1alpha1
kind: IBMNodeClass
metadata: {name: pinned}
spec:
  region: eu-de
  vpc: prod
  image: my-image
  zone: eu-de-1
  subnet: workers-1
  instanceProfile: bx2-4x16
  bootstrapMode: user-data
  userData: |
    #!/bin/sh
    /opt/join
  cniGate: {disabled: true}
