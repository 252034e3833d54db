// Package lab boots Debian guests, with real systemd, cloud-init, containerd and kubelet, against a real control plane.
//
// Everything runs in namespaces of its own with no route out, and a guest's root is an unprivileged
// user of the host. It needs Linux, root and JOINERY_LAB=1, which `make lab` sets.
// JOINERY_LAB_DEBIAN_MIRROR chooses where its images come from.
package lab
