package cni

import (
	"cmp"
	"net/netip"
)

// VCenterOptions say where vCenter and the pods that need it are.
type VCenterOptions struct {
	// CIDRs are vCenter's addresses. At least one is required.
	CIDRs []netip.Prefix
	// Ports narrows the block; none means all traffic.
	Ports []Port
	// CSINamespace is vmware-system-csi if empty, and CPINamespace kube-system.
	CSINamespace, CPINamespace string
}

// VCenterPreset blocks vCenter for every pod but vSphere's storage driver (CSI) and cloud provider (CPI),
// each in its own namespace. It allows nothing, so every other verdict stays as it was.
func VCenterPreset(options VCenterOptions) Intent {
	exempt := []Selector{{
		Namespaces: []string{cmp.Or(options.CPINamespace, "kube-system")},
		Labels:     map[string]string{"k8s-app": "vsphere-cloud-controller-manager"},
	}}
	for _, app := range []string{"vsphere-csi-controller", "vsphere-csi-node", "vsphere-csi-node-windows"} {
		exempt = append(exempt, Selector{Namespaces: []string{cmp.Or(options.CSINamespace, "vmware-system-csi")}, Labels: map[string]string{"app": app}})
	}
	// With no CIDR the one peer stays empty, which Render refuses; no peer at all would deny everything.
	peers := make([]Peer, max(len(options.CIDRs), 1))
	for i, cidr := range options.CIDRs {
		peers[i].CIDR = cidr
	}
	return Intent{Name: "vcenter", Policies: []Policy{{
		Name: "block-vcenter", Tier: TierEmergency, Priority: 10, Except: exempt,
		Egress: []Rule{{Action: Deny, Peers: peers, Ports: options.Ports}},
	}}}
}
