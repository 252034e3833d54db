package nsx_test

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/joinery/joinery/network/nsx"
	"github.com/joinery/joinery/network/nsx/nsxsim"
)

func Example() {
	server := nsxsim.Start(nsxsim.Options{})
	defer server.Close()
	server.SetGateway(nsxsim.NewGateway("pods", "195.115.4.1/24"))

	cluster := nsx.Cluster{
		Name: "shop", PodCIDRs: []netip.Prefix{netip.MustParsePrefix("100.96.0.0/11")},
		Nodes: []nsx.Node{{
			Name:      "worker-1",
			PodCIDRs:  []netip.Prefix{netip.MustParsePrefix("100.96.1.0/24")},
			Addresses: []netip.Addr{netip.MustParseAddr("195.115.4.11")},
		}},
	}
	client, err := nsx.New(nsx.Options{Manager: server.Host, RootCA: server.CA, Username: nsxsim.Username, Password: nsxsim.Password})
	if err != nil {
		fmt.Println(err)
		return
	}
	ctx := context.Background()
	for range 2 {
		gateway, err := client.Gateway(ctx, "/infra/tier-1s/pods")
		if err != nil {
			fmt.Println(err)
			return
		}
		plan, report := gateway.Plan(cluster, nsx.PlanOptions{})
		for _, step := range plan.Routes {
			fmt.Println(step.Action, step.Network, step.NextHops)
		}
		unrealized, err := client.Apply(ctx, plan)
		fmt.Println(report, unrealized, err)
	}
	// Output:
	// create 100.96.1.0/24 [195.115.4.11]
	// [] [] <nil>
	// keep 100.96.1.0/24 [195.115.4.11]
	// [] [] <nil>
}

func ExampleGateway_PlanCleanup() {
	gateway := nsx.Gateway{Routes: []nsx.Route{
		{ID: "a", Network: netip.MustParsePrefix("100.96.1.0/24"), Cluster: "prod", Node: "prod-md-0"},
		{ID: "b", Network: netip.MustParsePrefix("100.97.1.0/24"), Cluster: "prod-2", Node: "prod-2-md-0"},
	}}
	plan, _ := gateway.PlanCleanup(nsx.Cluster{Name: "prod"})
	for _, step := range plan.Routes {
		fmt.Println(step.Action, step.Network)
	}
	// Output: delete 100.96.1.0/24
}
