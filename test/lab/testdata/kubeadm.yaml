#cloud-config
write_files:
  - path: /etc/containerd/config.toml
    content: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".cni]
      bin_dir = "/usr/lib/cni"
      [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
      runtime_type = "io.containerd.runc.v2"
      options = {SystemdCgroup = true}
  - path: /etc/systemd/system/kubelet.service
    content: |
      [Service]
      EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
      ExecStart=/usr/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS
      Restart=always
runcmd:
  - systemctl daemon-reload
  - systemctl restart containerd
  - sysctl -w net.ipv4.ip_forward=1
  - kubeadm join %s --token %s --discovery-token-unsafe-skip-ca-verification
