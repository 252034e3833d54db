package cloud

import (
	"context"
	"sync"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/instancetype"
)

const catalogTTL = 12 * time.Hour

// Region is what every NodeClass in one region shares. It is safe for concurrent use.
type Region struct {
	Shortages instancetype.Shortages

	clock     clock.PassiveClock
	mu        sync.Mutex
	catalog   *instancetype.Catalog
	catalogAt time.Time
}

func newRegion(clock clock.PassiveClock) *Region {
	return &Region{clock: clock, Shortages: instancetype.Shortages{Now: clock.Now}}
}

// Catalog returns the region's priced profiles. When a refresh fails, the last good catalogue stays.
func (r *Region) Catalog(ctx context.Context, ibm *ibmcloud.Client) (*instancetype.Catalog, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.catalog != nil && r.clock.Since(r.catalogAt) < catalogTTL {
		return r.catalog, nil
	}
	catalog, err := readCatalog(ctx, ibm)
	switch {
	case err == nil:
		r.catalog, r.catalogAt = catalog, r.clock.Now()
	case r.catalog == nil:
		return nil, err
	default:
		log.FromContext(ctx).Error(err, "keeping the last catalogue")
	}
	return r.catalog, nil
}

func readCatalog(ctx context.Context, ibm *ibmcloud.Client) (*instancetype.Catalog, error) {
	types, skipped, err := ibm.Profiles(ctx)
	if err != nil {
		return nil, err
	}
	for _, finding := range skipped {
		log.FromContext(ctx).Info(finding.Error())
	}
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.Name
	}
	prices, err := ibm.Prices(ctx, names)
	if err != nil {
		return nil, err
	}
	return instancetype.NewCatalog(types).WithPrices(prices), nil
}
