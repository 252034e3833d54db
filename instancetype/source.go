package instancetype

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/joinery/joinery"
)

// Cloud is where a Source reads one region's types and prices. An *ibmcloud.Client is one.
type Cloud interface {
	Profiles(ctx context.Context) ([]Type, joinery.Report, error)
	// Quotes may return some prices together with an error.
	Quotes(ctx context.Context, profiles []string) (map[string]Quote, error)
}

// Estimator is a [Cloud] with a table that stands in until it has answered. An *ibmcloud.Client has [BuiltIn].
type Estimator interface {
	Estimates() *Table
}

// Snapshot is what a Source knows at one time. It is immutable.
type Snapshot struct {
	// Catalog is never nil, and its Estimates method says whether prices are estimates, and of what date.
	// The pointer stays the same until the cloud has answered again.
	Catalog *Catalog
	// ProfilesAt and PricesAt are when the cloud last gave each. Zero means never: an Estimator's are in use, or none.
	ProfilesAt, PricesAt time.Time
	// Skipped has a warning for each of the cloud's profiles that could not be understood.
	Skipped joinery.Report
	// Err is why the last refresh failed, or nil.
	Err error
}

// Source serves one region's catalogue from memory and keeps it fresh. When the cloud fails, the last
// good profiles and prices stay; until there are any, there are none, unless the cloud is an [Estimator].
// It is safe for concurrent use. Set the fields before first use.
type Source struct {
	// Region picks an Estimator's figures.
	Region string
	// Interval is how long an answer stays fresh, and RetryInterval how long a failure
	// does. The defaults are 12 hours and one minute.
	Interval, RetryInterval time.Duration
	// FirstWait is how long Get waits for the very first refresh. The default is 30 seconds.
	FirstWait time.Duration
	// Now defaults to time.Now.
	Now func() time.Time

	mu        sync.Mutex
	snapshot  Snapshot
	quotes    map[string]Quote
	estimates *Table
	due       time.Time
	running   *refresh
	// restored is set while the prices are those given to Restore.
	restored bool
	// partial is set while some profile has yet to be asked about without a failure.
	partial bool
	// answered has the profiles that were priced while partial, and when, so that a retry asks only for the others.
	answered map[string]time.Time
}

// refreshTimeout is ample for a few calls a profile at a client's default rate.
const refreshTimeout = 10 * time.Minute

type refresh struct {
	cancel context.CancelFunc
	done   chan struct{}
	// waited is closed once callers have waited long enough for a first answer.
	waited chan struct{}
}

// Get returns the catalogue at once, and starts a refresh in the background if one is due.
// Only during the first refresh does it wait, for at most FirstWait or until ctx ends.
// The cloud is a parameter so that its credentials can change.
func (s *Source) Get(ctx context.Context, cloud Cloud) Snapshot {
	s.mu.Lock()
	first := s.due.IsZero()
	if !s.now().Before(s.due) {
		s.start(ctx, cloud)
	}
	running := s.running
	s.mu.Unlock()
	if first && running != nil {
		select {
		case <-running.done:
		case <-running.waited:
		case <-ctx.Done():
		}
	}
	return s.Current()
}

// Refresh asks the cloud now, or joins a refresh under way, and waits for the end of it or of ctx.
func (s *Source) Refresh(ctx context.Context, cloud Cloud) Snapshot {
	s.mu.Lock()
	s.start(ctx, cloud)
	running := s.running
	s.mu.Unlock()
	select {
	case <-running.done:
		return s.Current()
	case <-ctx.Done():
		snapshot := s.Current()
		snapshot.Err = ctx.Err()
		return snapshot
	}
}

// Current returns what is in memory, and asks nobody.
func (s *Source) Current() Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.snapshot.Catalog == nil {
		s.snapshot.Catalog = NewCatalog(nil)
	}
	return s.snapshot
}

// Stop ends a refresh under way and waits for it. The Source can still be used.
func (s *Source) Stop() {
	s.mu.Lock()
	running := s.running
	s.mu.Unlock()
	if running != nil {
		running.cancel()
		<-running.done
	}
}

// start is called with the lock held. The refresh outlives its caller, since others share its result.
func (s *Source) start(ctx context.Context, cloud Cloud) {
	if s.running != nil {
		return
	}
	if estimator, ok := cloud.(Estimator); ok && s.estimates == nil && s.snapshot.ProfilesAt.IsZero() {
		s.estimates = estimator.Estimates()
		s.snapshot.Catalog = s.estimates.Catalog(s.Region)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
	running := &refresh{cancel: cancel, done: make(chan struct{}), waited: make(chan struct{})}
	s.running = running
	stopWaiting := sync.OnceFunc(func() { close(running.waited) })
	timer := time.AfterFunc(cmp.Or(s.FirstWait, 30*time.Second), stopWaiting)
	isRestored := s.restored
	restoredUntil := s.snapshot.PricesAt.Add(s.interval())
	go func() {
		defer close(running.done)
		defer cancel()
		defer timer.Stop()
		err := s.readProfiles(ctx, cloud)
		due := restoredUntil
		if !isRestored || !s.now().Before(restoredUntil) || s.isPartial() {
			if isRestored {
				stopWaiting()
			}
			err = errors.Join(err, s.readPrices(ctx, cloud))
			due = s.now().Add(s.interval())
		}
		if err != nil {
			due = s.now().Add(cmp.Or(s.RetryInterval, time.Minute))
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.snapshot.Err = err
		s.due = due
		s.running = nil
	}()
}

func (s *Source) readProfiles(ctx context.Context, cloud Cloud) error {
	types, skipped, err := cloud.Profiles(ctx)
	if err == nil && len(types) == 0 {
		err = errors.New("the cloud listed none that can be used")
	}
	if err != nil {
		return fmt.Errorf("reading the profiles: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	isUnanswered := func(t Type) bool {
		_, isAnswered := s.answered[t.Name]
		return !isAnswered
	}
	if s.restored && !slices.ContainsFunc(types, isUnanswered) {
		s.markComplete()
	}
	s.snapshot.Catalog = s.priced(NewCatalog(types))
	s.snapshot.ProfilesAt = s.now()
	s.snapshot.Skipped = skipped
	return nil
}

func (s *Source) isPartial() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.partial
}

// markPartial records which profiles have an answer. It is called with the lock held.
func (s *Source) markPartial(answers map[string]Quote, at time.Time) {
	s.partial = true
	if s.answered == nil {
		s.answered = map[string]time.Time{}
	}
	for name := range answers {
		s.answered[name] = at
	}
}

// markComplete is called with the lock held.
func (s *Source) markComplete() {
	s.partial = false
	clear(s.answered)
}

func (s *Source) readPrices(ctx context.Context, cloud Cloud) error {
	current := s.Current()
	if current.ProfilesAt.IsZero() {
		return nil // Hundreds of calls are not worth making for profiles that the region may not have.
	}
	s.mu.Lock()
	// After a failure, only what is missing or due is asked for.
	names := slices.DeleteFunc(current.Catalog.Names(), func(name string) bool { return s.now().Sub(s.answered[name]) < s.interval() })
	s.mu.Unlock()
	quotes, err := cloud.Quotes(ctx, names)
	quotes = pricedOnly(quotes)

	s.mu.Lock()
	defer s.mu.Unlock()
	if len(quotes)+len(s.answered) == 0 {
		return fmt.Errorf("reading the prices: %w", cmp.Or(err, errors.New("the cloud priced no profile")))
	}
	if s.quotes == nil {
		s.quotes = map[string]Quote{}
	}
	maps.Copy(s.quotes, quotes) // A profile that drops out of one answer keeps its last price.
	s.restored = false
	if len(quotes) > 0 {
		s.snapshot.PricesAt = s.now()
	}
	if err == nil {
		s.markComplete()
	} else {
		s.markPartial(quotes, s.now())
	}
	s.snapshot.Catalog = s.priced(s.snapshot.Catalog)
	if err != nil {
		return fmt.Errorf("reading the prices: %w", err)
	}
	return nil
}

// priced is called with the lock held. Estimates stand in until every profile has been asked about without a failure.
func (s *Source) priced(catalog *Catalog) *Catalog {
	if s.quotes != nil {
		catalog = catalog.WithQuotes(s.quotes)
	}
	if s.estimates != nil && (s.quotes == nil || s.partial) {
		catalog = s.estimates.Estimate(catalog, s.Region)
	}
	return catalog
}

func (s *Source) interval() time.Duration { return cmp.Or(s.Interval, 12*time.Hour) }

func (s *Source) now() time.Time {
	if s.Now != nil {
		return s.Now()
	}
	return time.Now()
}
