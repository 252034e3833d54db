#!/bin/bash
# Prepares this machine and starts the kubelet. Safe to run again.
set -euo pipefail
# shellcheck source=/dev/null
. /etc/joinery/join.env

step=start
trap 'echo "joinery: join failed at step: $step" | tee /run/joinery/status' ERR
mkdir -p /run/joinery

step=kernel
swapoff -a
modprobe overlay
modprobe br_netfilter
sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1 net.bridge.bridge-nf-call-ip6tables=1

step=runtime
if ! command -v containerd >/dev/null; then
  export DEBIAN_FRONTEND=noninteractive
  apt-get -q update
  apt-get -qy -o DPkg::Lock::Timeout=120 install containerd containernetworking-plugins iptables curl
fi
mkdir -p /opt/cni/bin
for plugin in /usr/lib/cni/*; do
  if [[ -e $plugin && ! -e /opt/cni/bin/${plugin##*/} ]]; then cp "$plugin" /opt/cni/bin/; fi
done
if ! cmp -s /etc/joinery/containerd.toml /etc/containerd/config.toml; then
  install -Dm644 /etc/joinery/containerd.toml /etc/containerd/config.toml
  systemctl restart containerd
fi
systemctl enable --now containerd

step=kubelet
if ! command -v kubelet >/dev/null; then
  url=https://dl.k8s.io/release/$KUBELET_VERSION/bin/linux/$(dpkg --print-architecture)/kubelet
  curl -fsSL --retry 5 -o /var/tmp/kubelet "$url"
  sum=$(curl -fsSL --retry 5 "$url.sha256")
  sha256sum --check --quiet <<<"$sum  /var/tmp/kubelet"
  chmod 755 /var/tmp/kubelet
  mv /var/tmp/kubelet /usr/local/bin/kubelet
fi
# Pods cannot use systemd-resolved's loopback stub.
if [[ -e /run/systemd/resolve/resolv.conf ]]; then
  echo RESOLV_CONF=/run/systemd/resolve/resolv.conf >/run/joinery/node.env
fi
systemctl start kubelet
echo "joinery: kubelet started" | tee /run/joinery/status
