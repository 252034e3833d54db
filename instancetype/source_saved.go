package instancetype

import (
	"maps"
	"time"
)

// SavedPrices are a Source's prices, for a later process to start from. They can be stored as JSON.
type SavedPrices struct {
	ReadAt time.Time `json:"readAt"`
	// Quotes has a zero Quote for a profile that the cloud does not price, and lacks one whose price could not be read.
	Quotes map[string]Quote `json:"quotes"`
}

// Save returns the prices that the cloud has given, without any estimate.
func (s *Source) Save() SavedPrices {
	s.mu.Lock()
	defer s.mu.Unlock()
	saved := SavedPrices{ReadAt: s.snapshot.PricesAt, Quotes: maps.Clone(s.quotes)}
	if s.quotes != nil && !s.partial {
		for _, name := range s.snapshot.Catalog.Names() {
			saved.Quotes[name] = s.quotes[name]
		}
	}
	return saved
}

// Restore gives the Source an earlier process's prices, before its first refresh. They are not read again until
// they are due. Those that they lack are read at once, and Get waits for neither.
func (s *Source) Restore(saved SavedPrices) {
	s.mu.Lock()
	defer s.mu.Unlock()
	quotes := pricedOnly(saved.Quotes)
	if len(quotes) == 0 || s.quotes != nil || saved.ReadAt.After(s.now()) {
		return
	}
	s.quotes = quotes
	s.snapshot.PricesAt = saved.ReadAt
	s.restored = true
	s.markPartial(saved.Quotes, saved.ReadAt)
}

func pricedOnly(quotes map[string]Quote) map[string]Quote {
	quotes = maps.Clone(quotes)
	maps.DeleteFunc(quotes, func(_ string, q Quote) bool { return !unlessFree(q.OnDemand).Known() && !unlessFree(q.Spot).Known() })
	return quotes
}
