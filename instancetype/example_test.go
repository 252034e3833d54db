package instancetype_test

import (
	"context"
	"fmt"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/instancetype"
)

func ExampleCatalog_Select() {
	price := func(text string) joinery.Price {
		p, _ := joinery.ParsePrice(text)
		return p
	}
	catalog := instancetype.NewCatalog([]instancetype.Type{
		{Name: "bx2-4x16", Architecture: "amd64", CPU: 4, MemoryGiB: 16, HourlyPrice: price("0.20")},
		{Name: "cx2-4x8", Architecture: "amd64", CPU: 4, MemoryGiB: 8, HourlyPrice: price("0.18")},
		{Name: "cx2-2x4", Architecture: "amd64", CPU: 2, MemoryGiB: 4, HourlyPrice: price("0.09")},
	})
	for _, t := range catalog.Select(instancetype.Requirements{MinCPU: 4, MaxHourlyPrice: price("1.00")}) {
		fmt.Println(t.Name, t.HourlyPrice)
	}
	// Output:
	// cx2-4x8 0.18
	// bx2-4x16 0.20
}

func ExampleCatalog_Check() {
	catalog := instancetype.BuiltIn().Catalog("us-south")
	limit, _ := joinery.ParsePrice("0.10")
	want := instancetype.Requirements{MinCPU: 4, MaxHourlyPrice: limit}
	for _, finding := range catalog.Check(want) {
		fmt.Println(finding.Code+":", finding.Fix)
	}
	fmt.Println(len(catalog.Select(want)), "fit")
	// Output:
	// instancetype.none-fits: cxf-4x8 fits at $0.171
	// 0 fit
}

func ExampleCatalog_CheapestFleet() {
	catalog := instancetype.NewCatalog([]instancetype.Type{
		{Name: "cx2-8x16", CPU: 8, MemoryGiB: 16},
		{Name: "mx2-4x32", CPU: 4, MemoryGiB: 32},
	})
	prices, _ := instancetype.ReadPrices([]joinery.File{{Name: "prices.csv", Data: []byte("profile,region,usd_per_hour\ncx2-8x16,eu-de,0.36\nmx2-4x32,eu-de,0.26\n")}})

	fleet, _ := catalog.WithQuotes(prices["eu-de"]).CheapestFleet(context.Background(),
		instancetype.Requirements{}, instancetype.Demand{CPU: 100, MemoryGiB: 400})
	for _, item := range fleet.Items {
		fmt.Println(item.Count, item.Name)
	}
	fmt.Println(fleet.HourlyPrice)
	// Output:
	// 8 cx2-8x16
	// 9 mx2-4x32
	// 5.22
}

func ExampleObserved() {
	machine := instancetype.Type{Name: "bx2-2x8", CPU: 2, MemoryGiB: 8}
	overhead := instancetype.Overhead{Observed: &instancetype.Observed{}}
	fmt.Println(overhead.Allocatable(machine).MemoryBytes>>20, "MiB")

	overhead.Observed.Record(machine, joinery.Resources{MemoryBytes: 7900 << 20}) // From a Node's status.capacity.
	fmt.Println(overhead.Allocatable(machine).MemoryBytes>>20, "MiB")
	// Output:
	// 6012 MiB
	// 6335 MiB
}
