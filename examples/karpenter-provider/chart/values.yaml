image:
  # No image is published. Build one with `make image`, and push it to a registry that the cluster can reach.
  repository: karpenter-provider
  tag: latest
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicaCount: 2

controller:
  # Environment variables. Karpenter's own, such as LOG_LEVEL and FEATURE_GATES, work here, and so do HTTPS_PROXY and NO_PROXY.
  # With IBM_REGION, the provider checks its credentials in that region at start.
  env: {}
  # Further flags of `karpenter-provider run`.
  args: []
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 1Gi}

# An IAM trusted profile, in place of the keys in the Secret karpenter-ibm-credentials.
trustedProfileID: ""

# Reach IBM Cloud's services over its private network.
privateEndpoints: false

nodeSelector: {}
tolerations:
  - {key: CriticalAddonsOnly, operator: Exists}
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
