package ibmcloud

import (
	"context"
	"errors"
	"time"

	"github.com/joinery/joinery/internal/evidence"
)

const (
	// orphanAge keeps collection well away from launches in flight.
	orphanAge = 2 * time.Minute
	// orphanFor is the least time between the first and the last look that find something unused.
	orphanFor = 30 * time.Second
)

// Usage is what the owner knows of its instances.
type Usage interface {
	// Uses reports whether anything wants the instance or runs on it, such as a NodeClaim or a live Node.
	// The ID is empty when only the name is known.
	Uses(name, id string) bool
	// Launched reports whether this copy of the owner made the instance, and not a clone that has the same ID.
	// Package ledger can answer it.
	Launched(name string, createdAt time.Time) bool
}

// Orphan is an instance that nothing uses, or an unattached volume that was tagged to go with one.
type Orphan struct {
	// ID is the instance's or the volume's.
	ID           string
	InstanceName string
	// Volume tells the two apart.
	Volume bool
	// InstanceCRN is empty for a volume.
	InstanceCRN string
}

// OrphanFinder tells orphans from launches in flight and from wrong replies. It must not be copied after its first use.
type OrphanFinder struct {
	Owner Owner
	// Now defaults to time.Now.
	Now func() time.Time

	unused evidence.Log
}

// Find takes the latest instances of all your VPCs at once, and the [Client.UnattachedVolumes] that have the owner's Tag.
// It forgets what a call lacks, so lists that are read apart need a finder each. If a list of instances has failed, leave
// the volumes out. Read the usage after the lists, so that it has every launch that they show. A nil usage finds nothing.
//
// Due are the orphans that are two minutes old and that every call for 30 seconds has found. Strangers are the
// unused instances that have the owner's name and that this copy did not launch.
func (f *OrphanFinder) Find(instances []Instance, volumes []Volume, usage Usage) (due []Orphan, strangers []Instance) {
	if usage == nil {
		return nil, nil
	}
	now := time.Now()
	if f.Now != nil {
		now = f.Now()
	}
	seen := map[string]bool{}
	observe := func(orphan Orphan, createdAt time.Time) {
		seen[orphan.ID] = true
		repeated := f.unused.Observe(orphan.ID, now) >= orphanFor
		if repeated && !createdAt.IsZero() && now.Sub(createdAt) >= orphanAge {
			due = append(due, orphan)
		}
	}

	existing := map[string]bool{}
	for _, instance := range instances {
		existing[instance.Name] = true
		switch {
		case !f.Owner.Named(instance.Name), instance.Status == StatusDeleting, usage.Uses(instance.Name, instance.ID):
		case usage.Launched(instance.Name, instance.CreatedAt):
			observe(Orphan{ID: instance.ID, InstanceName: instance.Name, InstanceCRN: instance.CRN}, instance.CreatedAt)
		default:
			strangers = append(strangers, instance)
		}
	}
	for _, volume := range volumes {
		name := f.Owner.InstanceOf(volume.Tags)
		if name != "" && !existing[name] && !usage.Uses(name, "") && usage.Launched(name, volume.CreatedAt) {
			observe(Orphan{ID: volume.ID, InstanceName: name, Volume: true}, volume.CreatedAt)
		}
	}
	f.unused.RefuteAllBut(seen)
	return due, strangers
}

// ErrDisputed means that an instance's tags name another owner.
var ErrDisputed = errors.New("the instance's tags name another owner")

// CheckUndisputed returns ErrDisputed if the orphan has been handed to someone else, or the error of reading its tags.
// Call it before [Client.DeleteOrphan]. After ErrForbidden, a record of the launch is proof enough.
func (c *Client) CheckUndisputed(ctx context.Context, owner Owner, orphan Orphan) error {
	if orphan.Volume {
		return nil // A volume's tags came with its listing.
	}
	tags, err := c.Tags(ctx, orphan.InstanceCRN)
	if err == nil && owner.Disputed(tags) {
		return ErrDisputed
	}
	return err
}

// DeleteOrphan starts deleting the instance or the volume. It is no error if that is gone or busy, since the next look shows which.
func (c *Client) DeleteOrphan(ctx context.Context, orphan Orphan) error {
	remove := c.DeleteInstance
	if orphan.Volume {
		remove = c.DeleteVolume
	}
	if err := remove(ctx, orphan.ID); !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrConflict) {
		return err
	}
	return nil
}
