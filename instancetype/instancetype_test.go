package instancetype_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/instancetype"
)

func cents(n int64) joinery.Price { return joinery.PriceFromNanos(n * 10_000_000) }

func testCatalog() *instancetype.Catalog {
	return instancetype.NewCatalog([]instancetype.Type{
		{Name: "gx2-8x64", Architecture: "amd64", CPU: 8, MemoryGiB: 64, GPUs: 1},
		{Name: "ux2-64x999", Architecture: "amd64", CPU: 64, MemoryGiB: 999, HourlyPrice: cents(0)},
		{Name: "bx2-4x16", Architecture: "amd64", CPU: 4, MemoryGiB: 16, HourlyPrice: cents(20)},
		{Name: "bz2-2x8", Architecture: "s390x", CPU: 2, MemoryGiB: 8, HourlyPrice: cents(30)},
		{Name: "cx2-2x4", Architecture: "amd64", CPU: 2, MemoryGiB: 4, HourlyPrice: cents(10)},
		{Name: "nxf-1x1", Architecture: "amd64", CPU: 1, MemoryGiB: 1, HourlyPrice: cents(1)},
	})
}

func names(types []instancetype.Type) (out []string) {
	for _, t := range types {
		out = append(out, t.Name)
	}
	return out
}

func TestSelectionIsCheapestFirstWithUnknownPricesLast(t *testing.T) {
	for _, c := range []struct {
		requirements instancetype.Requirements
		want         []string
	}{
		{instancetype.Requirements{}, []string{"cx2-2x4", "bx2-4x16", "bz2-2x8", "ux2-64x999", "gx2-8x64"}},
		{instancetype.Requirements{MaxHourlyPrice: cents(100)}, []string{"cx2-2x4", "bx2-4x16", "bz2-2x8"}},
		{instancetype.Requirements{MaxHourlyPrice: cents(10)}, []string{"cx2-2x4"}},
		{instancetype.Requirements{Architecture: "s390x"}, []string{"bz2-2x8"}},
		{instancetype.Requirements{MinCPU: 4, MinMemoryGiB: 17}, []string{"ux2-64x999", "gx2-8x64"}},
		{instancetype.Requirements{Names: []string{"nxf-1x1", "bx2-4x16"}}, []string{"bx2-4x16"}},
	} {
		assert.Equal(t, c.want, names(testCatalog().Select(c.requirements)), "%+v", c.requirements)
		assert.Empty(t, testCatalog().Check(c.requirements))
	}
}

func TestCheckSaysWhyNothingFits(t *testing.T) {
	assert.ErrorContains(t, testCatalog().Check(instancetype.Requirements{MinCPU: 4, MaxHourlyPrice: cents(15)}).Err(),
		"at least 4 vCPUs leaves 3, at most $0.15 an hour leaves 0")
	assert.ErrorContains(t, testCatalog().Check(instancetype.Requirements{Names: []string{"bx2-4x15"}}).Err(),
		"nearest valid: bx2-4x16")
}

func TestAllocatableIsCapacityLessWhatTheKubeletIsTold(t *testing.T) {
	machine := instancetype.Type{CPU: 2, MemoryGiB: 8}
	var overhead instancetype.Overhead
	assert.EqualValues(t, 1465<<20, overhead.Kubelet(machine).KubeReserved.MemoryBytes)
	assert.EqualValues(t, (7577-1465-100)<<20, overhead.Allocatable(machine).MemoryBytes)
	assert.EqualValues(t, 1930, overhead.Allocatable(machine).MilliCPU)
}

func TestShortageIsForOneOfferingAndEnds(t *testing.T) {
	now := time.Unix(0, 0)
	shortages := instancetype.Shortages{Now: func() time.Time { return now }}
	offering := instancetype.Offering{Type: "bx2-4x16", Zone: "a", CapacityType: instancetype.OnDemand}
	shortages.Mark(offering)
	marked := shortages.Version()
	assert.True(t, shortages.Has(offering))
	assert.False(t, shortages.Has(instancetype.Offering{Type: "bx2-4x16", Zone: "b", CapacityType: instancetype.OnDemand}))

	now = now.Add(3 * time.Minute)
	assert.False(t, shortages.Has(offering))
	assert.NotEqual(t, marked, shortages.Version())
}
