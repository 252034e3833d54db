// Package subnetjson is the one reading of a subnet in the VPC API's JSON, whether it comes from a file or from a call.
package subnetjson

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/listing"
)

// Subnet is a subnet as IBM writes it.
type Subnet struct {
	ID           string         `json:"id"`
	Name         string         `json:"name"`
	Status       string         `json:"status"`
	ResourceType string         `json:"resource_type"`
	CIDR         string         `json:"ipv4_cidr_block"`
	Available    *listing.Whole `json:"available_ipv4_address_count"`
	Tags         []string       `json:"tags"`

	VPC           reference `json:"vpc"`
	Zone          reference `json:"zone"`
	NetworkACL    reference `json:"network_acl"`
	RoutingTable  reference `json:"routing_table"`
	PublicGateway reference `json:"public_gateway"`
}

type reference struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// key lets a hand-written file refer by name.
func (r reference) key() string { return cmp.Or(r.ID, r.Name) }

// Convert leaves a range that cannot be parsed invalid, for the caller to judge.
func (s Subnet) Convert() joinery.Subnet {
	subnet := joinery.Subnet{
		ID:            cmp.Or(s.ID, s.Name),
		Name:          s.Name,
		VPC:           s.VPC.key(),
		Zone:          s.Zone.Name,
		Tags:          s.Tags,
		NetworkACL:    s.NetworkACL.key(),
		RoutingTable:  s.RoutingTable.key(),
		PublicGateway: s.PublicGateway.key(),
	}
	subnet.CIDR, _ = netip.ParsePrefix(s.CIDR)
	if s.Available != nil {
		subnet.AvailableIPs = int(*s.Available)
	}
	if status := strings.ToLower(s.Status); status != "available" {
		subnet.Unavailable = status
	}
	return subnet
}
