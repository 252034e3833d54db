#!/bin/bash
# Replaces containerd's configuration with a fragment that has no version line and no default runtime.
apt-get update
apt-get install -y nvidia-driver-470 nvidia-container-toolkit
mkdir -p /etc/containerd
cat >/etc/containerd/config.toml <<END
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]
  runtime_type = "io.containerd.runc.v2"
  [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia.options]
    BinaryName = "/usr/bin/nvidia-container-runtime"
END
