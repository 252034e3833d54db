#!/bin/bash
# Assumes that /opt/cni/bin exists, and leaves a plugin there that cannot run yet.
curl -L -o /opt/cni/bin/cilium-cni https://mirror.lab.test/apt/Release
mkdir -p /etc/cni/net.d
echo '{"cniVersion": "0.4.0", "name": "cilium", "type": "cilium-cni"}' >/etc/cni/net.d/05-cilium.conf
