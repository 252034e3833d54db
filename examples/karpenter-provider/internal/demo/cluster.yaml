apiVersion: karpenter.ibm.sh/v1alpha1
kind: IBMNodeClass
metadata:
  name: default
spec:
  region: eu-de
  vpc: eu-de-default-vpc
  image: ibm-ubuntu-24-04-2-minimal-amd64-1
  securityGroups: [k8s-workers]
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: default
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.ibm.sh, kind: IBMNodeClass, name: default}
      requirements:
        # Small machines, so that there are several to spread.
        - {key: karpenter.ibm.sh/instance-cpu, operator: Lt, values: ["9"]}
  disruption:
    consolidationPolicy: WhenEmpty
    consolidateAfter: 10s
    budgets: [{nodes: "100%"}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: REPLICAS
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: "1", memory: 1Gi}
