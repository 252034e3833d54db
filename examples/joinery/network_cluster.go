package main

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery/network"
)

// networkClusterFlags describe the cluster.
type networkClusterFlags struct {
	request                                   network.Request
	apiServer, cni, proxy                     string
	podCIDRs, serviceCIDRs, registries, nodes []string
}

func addNetworkClusterFlags(cmd *cobra.Command) *networkClusterFlags {
	c, flags := &networkClusterFlags{}, cmd.Flags()
	flags.StringVar(&c.apiServer, "api-server", "", "the API server's `IP:PORT`")
	flags.StringVar(&c.cni, "cni", "", "the CNI's `mode`: calico-bgp, calico-ipip, calico-vxlan, cilium, antrea or flannel")
	flags.StringSliceVar(&c.request.Subnets, "subnet", nil, "a worker `subnet`, by name, ID or CIDR (repeatable); the default is all")
	flags.StringSliceVar(&c.request.ControlPlaneSubnets, "control-plane-subnet", nil, "a control plane `subnet` besides the API server's (repeatable)")
	flags.StringVar(&c.request.SecurityGroup, "security-group", "", "the `group` of the cluster's machines, by name or ID")
	flags.StringVar(&c.request.ControlPlaneGroup, "control-plane-group", "", "a separate `group` for the control plane")
	flags.StringSliceVar(&c.podCIDRs, "pod-cidr", nil, "the cluster's pod `range` (repeatable)")
	flags.StringSliceVar(&c.serviceCIDRs, "service-cidr", nil, "the cluster's service `range` (repeatable)")
	flags.StringSliceVar(&c.registries, "registry", nil, "an address or `range` that images come from, in place of the internet (repeatable)")
	flags.StringVar(&c.proxy, "proxy", "", "the `IP:PORT` of a proxy, in place of the internet")
	flags.StringSliceVar(&c.nodes, "node", nil, "a node's `IP=POD_CIDR`, for an unencapsulated CNI (repeatable); -f reads Nodes too")
	flags.BoolVar(&c.request.ICMP, "icmp", false, "let nodes ping each other")
	flags.BoolVar(&c.request.AllowIPInIP, "allow-ip-in-ip", false, "plan the rules for IP-in-IP that IBM warns against")
	flags.BoolVar(&c.request.ExplicitRoutes, "explicit-routes", false, "plan routes between zones through the subnets' gateways, which a VPC does not need")
	return c
}

func (c *networkClusterFlags) parse(vpc string) (network.Request, error) {
	request := c.request
	request.VPC = vpc
	if c.apiServer == "" || c.cni == "" {
		return request, errors.New("--api-server and --cni are required")
	}
	var errs [7]error
	request.APIServer, errs[0] = networkEndpoint("--api-server", c.apiServer)
	if request.CNI, errs[1] = network.ParseCNI(c.cni); errs[1] != nil {
		errs[1] = fmt.Errorf("--cni: %w", errs[1])
	}
	request.PodCIDRs, errs[2] = networkRanges("--pod-cidr", c.podCIDRs...)
	request.ServiceCIDRs, errs[3] = networkRanges("--service-cidr", c.serviceCIDRs...)
	request.Registries, errs[4] = networkRanges("--registry", c.registries...)
	if c.proxy != "" {
		request.Proxy, errs[5] = networkEndpoint("--proxy", c.proxy)
	}
	for _, text := range c.nodes {
		addressText, cidrText, _ := strings.Cut(strings.TrimSpace(text), "=")
		address, addressErr := netip.ParseAddr(addressText)
		cidr, cidrErr := netip.ParsePrefix(cidrText)
		if addressErr != nil || cidrErr != nil {
			errs[6] = fmt.Errorf("--node: %q is not such as 10.243.0.4=172.17.1.0/24", text)
		}
		request.Nodes = append(request.Nodes, network.NodePods{Address: address, PodCIDR: cidr})
	}
	return request, errors.Join(errs[:]...)
}

// load returns the VPC and the cluster that the flags describe.
func (c *networkClusterFlags) load(cmd *cobra.Command, source *networkSource) (networkInput, network.Request, error) {
	request, err := c.parse(source.vpc)
	if err != nil {
		return networkInput{}, request, err
	}
	input, err := source.read(cmd)
	request.Nodes = append(request.Nodes, input.nodes...)
	return input, request, err
}

// networkEndpoint also takes the URL that `joinery discover` prints.
func networkEndpoint(flag, text string) (netip.AddrPort, error) {
	bare := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(text), "https://"), "http://")
	endpoint, err := netip.ParseAddrPort(strings.TrimSuffix(bare, "/"))
	if err != nil || endpoint.Port() == 0 {
		return endpoint, fmt.Errorf("%s takes an address and a port, such as 10.243.65.4:6443; a host name is not looked up", flag)
	}
	return endpoint, nil
}

func networkRanges(flag string, texts ...string) (ranges []netip.Prefix, _ error) {
	for _, text := range texts {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
		if address, addressErr := netip.ParseAddr(strings.TrimSpace(text)); addressErr == nil {
			prefix, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %q is not a range such as 172.17.0.0/18", flag, text)
		}
		ranges = append(ranges, prefix)
	}
	return ranges, nil
}
