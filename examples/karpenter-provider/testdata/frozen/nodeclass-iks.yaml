apiVersion: karpenter.ibm.sh/v1alpha1
kind: IBMNodeClass
metadata: {name: iks}
spec: {region: eu-de, vpc: prod, bootstrapMode: iks, iksClusterID: cluster-1, iksWorkerPoolID: pool-1}
