# shellcheck shell=bash
install_runtime() { packages cri-o iptables; }

# CRI-O merges the files in crio.conf.d itself.
configure_runtime() { systemctl restart crio; }
