package nsx

import "net/netip"

// The vSphere cloud provider's tag scopes.
const (
	clusterScope = "vsphere.k8s.io/cluster-name"
	nodeScope    = "vsphere.k8s.io/node-name"
)

type tag struct {
	Scope string `json:"scope"`
	Tag   string `json:"tag"`
}

type nextHop struct {
	Address string `json:"ip_address"`
}

// staticRoute is a Route as the Policy API has it.
type staticRoute struct {
	ID          string    `json:"id,omitempty"`
	DisplayName string    `json:"display_name"`
	Network     string    `json:"network"`
	NextHops    []nextHop `json:"next_hops"`
	Tags        []tag     `json:"tags"`
	Protection  string    `json:"_protection,omitempty"`
}

// route keeps a network or next hop that is not an address as the zero value, which matches nothing.
func (s staticRoute) route() Route {
	network, _ := netip.ParsePrefix(s.Network)
	route := Route{ID: s.ID, DisplayName: s.DisplayName, Network: network.Masked(), Protection: s.Protection}
	for _, hop := range s.NextHops {
		address, _ := netip.ParseAddr(hop.Address)
		route.NextHops = append(route.NextHops, address)
	}
	shared := false
	for _, t := range s.Tags {
		switch t.Scope {
		case clusterScope:
			shared = shared || route.Cluster != "" && route.Cluster != t.Tag
			route.Cluster = t.Tag
		case nodeScope:
			route.Node = t.Tag
		default:
			route.otherTags = append(route.otherTags, t)
		}
	}
	if shared { // A route that two clusters claim is neither's to delete.
		route.Cluster = ""
	}
	return route
}

func newStaticRoute(route Route) staticRoute {
	s := staticRoute{
		DisplayName: route.DisplayName, Network: route.Network.String(),
		Tags: append([]tag{{clusterScope, route.Cluster}, {nodeScope, route.Node}}, route.otherTags...),
	}
	for _, address := range route.NextHops {
		s.NextHops = append(s.NextHops, nextHop{address.String()})
	}
	return s
}

type tier1 struct {
	ID             string   `json:"id"`
	Tier0Path      string   `json:"tier0_path"`
	Advertisements []string `json:"route_advertisement_types"`
	DHCPPaths      []string `json:"dhcp_config_paths"`
}

type segment struct {
	Path        string `json:"path"`
	ConnectedTo string `json:"connectivity_path"`
	DHCPPath    string `json:"dhcp_config_path"`
	Subnets     []struct {
		Gateway netip.Prefix `json:"gateway_address"`
	} `json:"subnets"`
}

type dhcpServerConfig struct {
	Addresses []netip.Prefix `json:"server_addresses"`
	// Address is the single value of older releases.
	Address netip.Prefix `json:"server_address"`
}

type realizedEntities struct {
	Results []struct {
		State       string   `json:"state"`
		IntentPaths []string `json:"intent_paths"`
		Alarms      []struct {
			Message string `json:"message"`
		} `json:"alarms"`
	} `json:"results"`
}
