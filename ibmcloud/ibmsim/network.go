package ibmsim

import "net/netip"

// VPC is a virtual private cloud.
type VPC struct {
	ID, Name string
	// DefaultSecurityGroup is an ID.
	DefaultSecurityGroup string
}

// Subnet is an address range in one zone. VPC is an ID.
type Subnet struct {
	ID, Name, VPC, Zone string
	CIDR                netip.Prefix
	// UsedIPs are taken, from the first usable address up, by things that are not simulated.
	UsedIPs int
}

// SecurityGroup is a set of firewall rules. VPC is an ID.
type SecurityGroup struct {
	ID, Name, VPC string
}

// Network is the account's ACLs, routing tables and gateways.
type Network struct{}

type networkState struct{}

func newNetworkState(*Account) *networkState { return &networkState{} }

func addDefaultNetwork(*Account) {}

func (s *Server) networkRoutes() []route { return nil }
