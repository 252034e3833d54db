package placement_test

import (
	"fmt"
	"time"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/placement"
)

func ExamplePlacer_Reserve() {
	placer := placement.New(placement.Options{})
	placer.SetSubnets([]joinery.Subnet{
		{ID: "a", Zone: "eu-de-1", AvailableIPs: 250},
		{ID: "b", Zone: "eu-de-2", AvailableIPs: 250},
	}, time.Now())
	placer.Add(placement.Node{ID: "web-1", Group: "web", Zone: "eu-de-1"})

	slot, err := placer.Reserve(placement.Request{ID: "web-2", Group: "web"})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer slot.Release() // Does nothing after Commit.

	fmt.Println("launch in", slot.Zone)
	slot.Commit()
	// Output: launch in eu-de-2
}
