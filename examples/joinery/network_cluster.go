package main

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery/internal/cli"
	"github.com/joinery/joinery/network"
)

// clusterFlags describe the cluster.
type clusterFlags struct {
	request               network.Request
	apiServer, cni, proxy string
}

func addClusterFlags(cmd *cobra.Command) *clusterFlags {
	c, flags := &clusterFlags{}, cmd.Flags()
	flags.StringVar(&c.apiServer, "api-server", "", "the API server's `IP:PORT`")
	flags.StringVar(&c.cni, "cni", "", "the CNI's `mode`: calico-bgp, calico-ipip, calico-vxlan, cilium, antrea or flannel")
	flags.StringSliceVar(&c.request.Subnets, "subnet", nil, "a worker `subnet`, by name, ID or CIDR (repeatable); the default is all")
	flags.StringSliceVar(&c.request.ControlPlaneSubnets, "control-plane-subnet", nil, "a control plane `subnet` besides the API server's (repeatable)")
	flags.StringVar(&c.request.SecurityGroup, "security-group", "", "the `group` of the cluster's machines, by name or ID")
	flags.StringVar(&c.request.ControlPlaneGroup, "control-plane-group", "", "a separate `group` for the control plane")
	flags.Var(rangesFlag(&c.request.PodCIDRs), "pod-cidr", "the cluster's pod `range` (repeatable)")
	flags.Var(rangesFlag(&c.request.ServiceCIDRs), "service-cidr", "the cluster's service `range` (repeatable)")
	flags.Var(rangesFlag(&c.request.Registries), "registry", "an address or `range` that images come from, in place of the internet (repeatable)")
	flags.StringVar(&c.proxy, "proxy", "", "the `IP:PORT` of a proxy, in place of the internet")
	flags.Var(listFlag[network.NodePods]{&c.request.Nodes, parseNodePods}, "node", "a node's `IP=POD_CIDR`, for an unencapsulated CNI (repeatable); -f reads Nodes too")
	flags.BoolVar(&c.request.ICMP, "icmp", false, "let nodes ping each other")
	flags.BoolVar(&c.request.AllowIPInIP, "allow-ip-in-ip", false, "plan the rules for IP-in-IP that IBM warns against")
	flags.BoolVar(&c.request.ExplicitRoutes, "explicit-routes", false, "plan routes between zones through the subnets' gateways, which a VPC does not need")
	cli.CompleteValues(cmd, "cni", "calico-bgp", "calico-ipip", "calico-vxlan", "cilium", "antrea", "flannel")
	return c
}

func (c *clusterFlags) parse(vpc string) (network.Request, error) {
	request := c.request
	request.VPC = vpc
	if c.apiServer == "" || c.cni == "" {
		return request, errors.New("--api-server and --cni are required")
	}
	var apiServerErr, cniErr, proxyErr error
	request.APIServer, apiServerErr = parseAddrPort("--api-server", c.apiServer)
	if request.CNI, cniErr = network.ParseCNI(c.cni); cniErr != nil {
		cniErr = fmt.Errorf("--cni: %w", cniErr)
	}
	if c.proxy != "" {
		request.Proxy, proxyErr = parseAddrPort("--proxy", c.proxy)
	}
	return request, errors.Join(apiServerErr, cniErr, proxyErr)
}

// load returns the VPC and the cluster that the flags describe.
func (c *clusterFlags) load(cmd *cobra.Command, source *vpcSource) (vpcInput, network.Request, error) {
	request, err := c.parse(source.vpc)
	if err != nil {
		return vpcInput{}, request, err
	}
	input, err := source.read(cmd)
	if err == nil {
		err = input.addNodes(&request)
	}
	return input, request, err
}

// parseAddrPort also takes the URL that `joinery discover` prints.
func parseAddrPort(flag, text string) (netip.AddrPort, error) {
	bare := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(text), "https://"), "http://")
	endpoint, err := netip.ParseAddrPort(strings.TrimSuffix(bare, "/"))
	if err != nil || endpoint.Port() == 0 {
		return endpoint, fmt.Errorf("%s takes an address and a port, such as 10.243.65.4:6443; a host name is not looked up", flag)
	}
	return endpoint, nil
}

func parseNodePods(text string) (network.NodePods, error) {
	addressText, cidrText, _ := strings.Cut(text, "=")
	address, addressErr := netip.ParseAddr(addressText)
	cidr, cidrErr := netip.ParsePrefix(cidrText)
	if addressErr != nil || cidrErr != nil {
		return network.NodePods{}, fmt.Errorf("%q is not such as 10.243.0.4=172.17.1.0/24", text)
	}
	return network.NodePods{Address: address, PodCIDR: cidr}, nil
}
