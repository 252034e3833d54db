# A token for the node, without its secret half, and the request that a kubelet makes with it.
node: web.eu-de-1
secret:
  metadata: {name: bootstrap-token-abcdef, namespace: kube-system}
  type: bootstrap.kubernetes.io/token
  stringData:
    token-id: abcdef
    usage-bootstrap-authentication: "true"
    auth-extra-groups: system:bootstrappers:joinery,system:bootstrappers:joinery:node:web:eu-de-1
request:
  spec:
    username: system:bootstrap:abcdef
    groups: [system:bootstrappers, system:bootstrappers:joinery, system:bootstrappers:joinery:node:web:eu-de-1, system:authenticated]
    signerName: kubernetes.io/kube-apiserver-client-kubelet
    usages: [digital signature, client auth]
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHNE1Hd0NBUUF3T1RFVk1CTUdBMVVFQ2d3TWMzbHpkR1Z0T201dlpHVnpNU0F3SGdZRFZRUUREQmR6ZVhOMApaVzA2Ym05a1pUcDNaV0l1WlhVdFpHVXRNVEFxTUFVR0F5dGxjQU1oQUpOcThEKzZSbFBwZ0dRT0xXRUdUK1RkCkxYdk83a1lxeDRSODYvMEdBcnpUb0FBd0JRWURLMlZ3QTBFQWEzMXZkNVkzN1RJcnhLR3A0Mm1CNXdBRmhrem4Ka1BmWFZMVWhTYVR5dldHc3NwdWxOTXRnNVE1WFBtaW9PeEdSVXdqcWZkeDJCK2hiZkpmUXFocHRCZz09Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
