package instancetype

import (
	"cmp"
	"slices"

	"github.com/joinery/joinery"
)

// Offers returns what Select does in the form that placement's Choose takes, with the zones that are sold out.
// Shortages may be nil.
func (c *Catalog) Offers(r Requirements, shortages *Shortages) []joinery.Offer {
	capacityType := cmp.Or(r.CapacityType, OnDemand)
	var offers []joinery.Offer
	for _, t := range c.Select(r) {
		offer := joinery.Offer{Profile: t.Name, Spot: capacityType == Spot, HourlyPrice: t.Price(capacityType), Zones: t.Zones}
		if len(r.Zones) > 0 {
			offer.Zones = slices.DeleteFunc(slices.Clone(r.Zones), func(zone string) bool { return !t.OfferedIn(zone) })
		}
		if shortages != nil {
			offer.SoldOut = shortages.zonesWithout(t.Name, capacityType)
		}
		offers = append(offers, offer)
	}
	return offers
}
