// Package ledger records in the cluster which instances this copy of the cluster has launched.
//
// An instance's name says which cluster it is for, but a cluster that is restored from a backup has the same
// identity as its original. The two ledgers part ways at the backup, so neither copy takes the other's later
// launches for its own orphans. The ledger also keeps a VPC known after its last class has gone.
package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedv1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

const (
	// Name is the ConfigMap's, in the controller's namespace.
	Name = "joinery-launches"

	// Each VPC has the key "vpc.<region>.<ID>", with one instance name to a line.
	vpcKeyPrefix   = "vpc."
	ownedBeforeKey = "ownedBefore"
)

// VPC is where instances are.
type VPC struct {
	Region string
	ID     string
}

// Contents is the ledger at one moment.
type Contents struct {
	// Launches has the VPC of each instance, by name.
	Launches map[string]VPC
	// OwnedBefore is when the controller last ran in this cluster without a ledger. It is zero if none did.
	OwnedBefore time.Time
}

// Has reports whether the instance is recorded.
func (c Contents) Has(name string) bool {
	_, recorded := c.Launches[name]
	return recorded
}

// Launched reports whether the instance is recorded, or is from before there was a ledger.
func (c Contents) Launched(name string, createdAt time.Time) bool {
	return c.Has(name) || !createdAt.IsZero() && createdAt.Before(c.OwnedBefore)
}

// Ledger is safe for concurrent use.
type Ledger struct {
	ConfigMaps typedv1.ConfigMapInterface

	// writing lets one write go at a time. Launches that arrive meanwhile share the next.
	writing sync.Mutex

	mu      sync.Mutex
	saved   map[string]VPC
	pending map[string]VPC
}

// Start creates the ledger if there is none.
func (l *Ledger) Start(ctx context.Context, ownedBefore time.Time) error {
	_, err := l.ConfigMaps.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: Name},
		Data:       encode(Contents{OwnedBefore: ownedBefore}),
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating the ConfigMap %s: %w", Name, err)
	}
	return nil
}

// Read returns what the API server has now.
func (l *Ledger) Read(ctx context.Context) (Contents, error) {
	return l.change(ctx, func(map[string]VPC) {})
}

// Record returns once the launches are stored.
func (l *Ledger) Record(ctx context.Context, launches map[string]VPC) error {
	if l.queue(launches) {
		return nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.queue(launches) {
		return nil
	}
	l.mu.Lock()
	batch := l.pending
	l.pending = nil
	l.mu.Unlock()
	_, err := l.changeLocked(ctx, func(stored map[string]VPC) { maps.Copy(stored, batch) })
	return err
}

// queue adds to the next write whatever is not stored yet.
func (l *Ledger) queue(launches map[string]VPC) (allSaved bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	allSaved = true
	for name, vpc := range launches {
		if l.saved[name] == vpc {
			continue
		}
		if l.pending == nil {
			l.pending = map[string]VPC{}
		}
		l.pending[name] = vpc
		allSaved = false
	}
	return allSaved
}

// Forget removes launches of which nothing is left.
func (l *Ledger) Forget(ctx context.Context, names []string) error {
	_, err := l.change(ctx, func(stored map[string]VPC) {
		for _, name := range names {
			delete(stored, name)
		}
	})
	return err
}

func (l *Ledger) change(ctx context.Context, edit func(map[string]VPC)) (Contents, error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.changeLocked(ctx, edit)
}

func (l *Ledger) changeLocked(ctx context.Context, edit func(map[string]VPC)) (Contents, error) {
	var contents Contents
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored, err := l.ConfigMaps.Get(ctx, Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			stored, err = l.ConfigMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: Name}}, metav1.CreateOptions{})
		}
		if err != nil {
			return err
		}
		contents = decode(stored.Data)
		before := maps.Clone(contents.Launches)
		edit(contents.Launches)
		if maps.Equal(before, contents.Launches) {
			return nil
		}
		stored.Data = encode(contents)
		_, err = l.ConfigMaps.Update(ctx, stored, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		return Contents{}, fmt.Errorf("keeping the ConfigMap %s: %w", Name, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.saved = maps.Clone(contents.Launches)
	return contents, nil
}

func encode(contents Contents) map[string]string {
	names := map[string][]string{}
	for name, vpc := range contents.Launches {
		key := vpcKeyPrefix + vpc.Region + "." + vpc.ID
		names[key] = append(names[key], name)
	}
	data := map[string]string{}
	for key, list := range names {
		slices.Sort(list)
		data[key] = strings.Join(list, "\n") + "\n"
	}
	if !contents.OwnedBefore.IsZero() {
		data[ownedBeforeKey] = contents.OwnedBefore.UTC().Format(time.RFC3339)
	}
	return data
}

func decode(data map[string]string) Contents {
	contents := Contents{Launches: map[string]VPC{}}
	// A time that cannot be read stays zero, which makes nothing ours.
	contents.OwnedBefore, _ = time.Parse(time.RFC3339, data[ownedBeforeKey])
	for key, list := range data {
		place, isVPC := strings.CutPrefix(key, vpcKeyPrefix)
		region, id, hasID := strings.Cut(place, ".")
		if !isVPC || !hasID {
			continue
		}
		for name := range strings.FieldsSeq(list) {
			contents.Launches[name] = VPC{Region: region, ID: id}
		}
	}
	return contents
}
