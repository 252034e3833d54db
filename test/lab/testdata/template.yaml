## template: jinja
#cloud-config
write_files:
  - {path: /etc/kubernetes/pki/ca.crt, content: {{json .Cluster.CABundle}}}
  - {path: /etc/kubernetes/bootstrap.conf, permissions: "0600", content: {{json .BootstrapKubeconfig}}}
  - path: /etc/kubernetes/kubelet.yaml
    content: |
{{indent 6 .KubeletConfig}}
runcmd:
  - >-
    systemd-run --unit kubelet kubelet --config=/etc/kubernetes/kubelet.yaml
    --bootstrap-kubeconfig=/etc/kubernetes/bootstrap.conf --kubeconfig=/etc/kubernetes/kubelet.conf
    --hostname-override={{.NodeName}} --node-labels={{quote .Labels}} --provider-id={{.ProviderID}}
