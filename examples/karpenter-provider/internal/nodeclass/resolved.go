package nodeclass

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/bootstrap"
	"github.com/joinery/joinery/examples/karpenter-provider/api/v1alpha1"
	"github.com/joinery/joinery/ibmcloud"
	"github.com/joinery/joinery/instancetype"
)

// Resolved is all that a launch needs from one generation of a NodeClass. It is immutable.
type Resolved struct {
	UID        types.UID
	Generation int64
	Spec       v1alpha1.IBMNodeClassSpec

	VPC            ibmcloud.VPC
	Image          ibmcloud.Image
	Subnets        []string
	Zones          []string
	SecurityGroups []string
	// Types are those that the class allows, cheapest first.
	Types    []instancetype.Type
	Overhead instancetype.Overhead

	Cluster          joinery.Cluster
	ProviderIDPrefix string
}

// Bootstrap returns the part of a node's configuration that is the same for all nodes of the class.
func (r *Resolved) Bootstrap() bootstrap.Config {
	return bootstrap.Config{Cluster: r.Cluster, ProviderIDPrefix: r.ProviderIDPrefix, UserData: r.Spec.UserData}
}

// Store holds the last good resolution of each class. The zero value is ready, and it is safe for concurrent use.
type Store struct {
	mu      sync.RWMutex
	classes map[string]*Resolved
}

// Get returns the last good resolution of the named class, which may be of an older generation, or nil.
func (s *Store) Get(name string) *Resolved {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.classes[name]
}

// Current returns the resolution of exactly this version of the class, or nil.
func (s *Store) Current(class *v1alpha1.IBMNodeClass) *Resolved {
	if resolved := s.Get(class.Name); resolved != nil && resolved.UID == class.UID && resolved.Generation == class.Generation {
		return resolved
	}
	return nil
}

func (s *Store) put(name string, resolved *Resolved) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.classes == nil {
		s.classes = map[string]*Resolved{}
	}
	s.classes[name] = resolved
}

func (s *Store) forget(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.classes, name)
}
