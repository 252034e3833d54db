# The suite's default NodePool, held to two CPUs. The CapacityBuffer specs count on
# nodes of that size, but ask for it themselves only when the provider is KWOK.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: default
spec:
  disruption:
    consolidationPolicy: WhenEmptyOrUnderutilized
    consolidateAfter: Never
  template:
    spec:
      requirements:
        - {key: kubernetes.io/os, operator: In, values: [linux]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: karpenter.ibm.sh/instance-cpu, operator: In, values: ["2"]}
