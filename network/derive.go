package network

import (
	"net/netip"
	"slices"

	"github.com/joinery/joinery"
)

// deriveFlows lists what the cluster needs. Any node may come to run any pod, so node-to-node services join every pair of subnets.
func (x *index) deriveFlows(c *layout, workerSubnets, controlPlaneSubnets []*joinery.Subnet, report *joinery.Report) {
	var nodes, controlPlane []*end
	for _, subnet := range c.subnets {
		add := func(group string) *end {
			e := subnetEnd(subnet, []string{group})
			e.ours, nodes = true, append(nodes, e)
			return e
		}
		separate, hasControlPlane := c.ControlPlaneGroup != c.SecurityGroup, slices.Contains(controlPlaneSubnets, subnet)
		if hasControlPlane {
			e := add(c.ControlPlaneGroup)
			if controlPlane = append(controlPlane, e); separate {
				e.name = "the control plane in " + e.name
			}
		}
		if slices.Contains(workerSubnets, subnet) && (separate || !hasControlPlane) {
			add(c.SecurityGroup)
		}
	}

	// The API server's subnet stands for it, unless it is outside the VPC or known to be outside the cluster's groups.
	apiServers, machines := controlPlane, nodes
	kubelet := service{purpose: "kubelet", traffic: tcp(kubeletPort)}
	switch api := c.apiServer; {
	case api.subnet == nil:
		apiServers = append(slices.Clone(controlPlane), api)
		if within(api.prefix, privateRanges) && len(controlPlane) == 0 {
			c.flows.add(kubelet, []*end{api}, nodes)
		}
	case c.SecurityGroup != "" && len(api.groups) > 0 && !slices.Contains(api.groups, c.ControlPlaneGroup):
		apiServers = append(slices.Clone(controlPlane), api)
		if !api.nic.Frontend {
			machines = append(slices.Clone(nodes), api)
			report.AddWarning("network.api-server-group", "apiServer", api.name+" is not in security group "+x.groupName(c.ControlPlaneGroup)+", and a plan does not change its own groups",
				"attach that group to it, or name "+x.groupName(api.groups[0])+" as the control plane's group")
		}
	}

	c.flows.add(service{purpose: purposeAPI, traffic: tcp(int(c.APIServer.Port()))}, nodes, apiServers)
	c.flows.add(service{purpose: "etcd", traffic: Traffic{Protocol: TCP, PortMin: 2379, PortMax: 2380}}, controlPlane, controlPlane)
	c.flows.add(kubelet, machines, machines) // Not only from the control plane: metrics-server runs anywhere.
	for _, s := range betweenNodes(c.CNI, report) {
		c.flows.add(s, machines, machines)
	}
	if c.ICMP {
		c.flows.add(service{purpose: "ping", traffic: icmp(icmpEchoRequest)}, machines, machines)
	}
	if Unencapsulated(c.CNI) {
		c.addPodFlows(nodes)
	}
	c.flows.addIBMServices(nodes)

	registries := c.Registries
	if c.Proxy.IsValid() {
		c.flows.add(service{purpose: "proxy", traffic: tcp(int(c.Proxy.Port()))}, nodes, []*end{x.endAt(single(c.Proxy.Addr()), c.vpc)})
	} else if len(registries) == 0 {
		registries = []netip.Prefix{anywhere}
	}
	for _, registry := range registries {
		c.flows.add(service{purpose: purposeRegistries, traffic: tcp(httpsPort)}, nodes, []*end{x.endAt(registry, c.vpc)})
	}
}

// addPodFlows covers pods' own addresses, which groups and ACLs see when there is no tunnel.
func (c *layout) addPodFlows(nodes []*end) {
	var pods []*end
	for _, host := range nodes {
		hosted := &podRange{anyNode: len(c.Nodes) > 0}
		for _, node := range c.Nodes {
			if host.prefix.Contains(node.Address) {
				hosted.nodes = append(hosted.nodes, node)
			}
		}
		for _, cidr := range c.PodCIDRs {
			if cidr.Addr().Is4() {
				e := *host
				e.name, e.prefix, e.addresses, e.pods = "pods in "+subnetName(host.subnet), cidr.Masked(), []span{prefixSpan(cidr)}, hosted
				pods = append(pods, &e)
			}
		}
	}
	all := service{"pods", Traffic{Protocol: ICMPTCPUDP}, true}
	c.flows.add(all, pods, slices.Concat(pods, nodes))
	c.flows.add(all, nodes, pods)
}
