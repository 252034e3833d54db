package instancetype_test

import (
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
