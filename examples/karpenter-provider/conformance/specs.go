package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// spec is one of the suite's. Its id names its logs.
type spec struct{ id, name string }

func (s spec) usesBuffers() bool { return strings.HasPrefix(s.name, "CapacityBuffer ") }

// bootTime is zero unless it matters. Karpenter notes which nodes hold a buffer only every
// 30 seconds, and deletes as empty a node that is up sooner than any real machine could be.
func (s spec) bootTime() time.Duration {
	if s.usesBuffers() {
		return 20 * time.Second
	}
	return 0
}

// mayStart gives pods some seconds to start where it matters. These specs overwrite each Node with the copy that
// they read once its pod was ready, which loses the label "initialized" if the pod was faster than Karpenter.
func (s spec) mayStart(pod *corev1.Pod) bool {
	const startTime = 6 * time.Second
	if !strings.HasPrefix(s.name, "Drift Budgets ") {
		return true
	}
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodScheduled && time.Since(condition.LastTransitionTime.Time) >= startTime
	})
}

// excuse says why a spec cannot pass. Any failure but the one named is still a failure.
type excuse struct{ cause, failure string }

// excuses are by spec name. docs/conformance.md lists the same.
var excuses = map[string]excuse{
	"Integration DaemonSet should correctly account for host ports of uncached daemonset pods targeting different instance types": {
		cause:   "it needs an arm64 node, and IBM Cloud VPC has only amd64 and s390x profiles",
		failure: "to have length 1",
	},
}

// slow matches the specs that wait for minutes, the longest first. They start first, so that no run ends with one of them alone.
var slow = []string{
	"registration timeout", "host ports of uncached", "Utilization ", "Performance ", "Drift Failure should not disrupt", "Chaos ",
	"node limits when provisioning", "Expiration ", "on a node in order", "concurrent changes", "DoNotDisrupt ", "StaticCapacity Drift ",
}

// exclusive are the groups of specs that take turns.
var exclusive = []*regexp.Regexp{
	regexp.MustCompile(`^Chaos `),                                 // Each listens on port 8080.
	regexp.MustCompile(`^(Integration Utilization|Performance) `), // Each needs a whole core.
}

// choose returns the specs that match focus and not skip. Either may be nil.
func choose(all []spec, focus, skip *regexp.Regexp) ([]spec, error) {
	for name := range excuses {
		if !slices.ContainsFunc(all, func(s spec) bool { return s.name == name }) {
			return nil, fmt.Errorf("the suite no longer has the spec %q; remove its excuse", name)
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(s spec) bool {
		return focus != nil && !focus.MatchString(s.name) || skip != nil && skip.MatchString(s.name)
	})
	if len(chosen) == 0 {
		return nil, errors.New("-focus and -skip leave no spec; -list prints their names")
	}
	return chosen, nil
}

// schedule returns batches in the order in which to start them. The specs of a batch run one after another.
func schedule(specs []spec) [][]spec {
	var batches [][]spec
	turns := make([][]spec, len(exclusive))
	for _, s := range specs {
		if i := slices.IndexFunc(exclusive, func(group *regexp.Regexp) bool { return group.MatchString(s.name) }); i >= 0 {
			turns[i] = append(turns[i], s)
		} else {
			batches = append(batches, []spec{s})
		}
	}
	batches = append(batches, slices.DeleteFunc(turns, func(batch []spec) bool { return len(batch) == 0 })...)
	rank := func(batch []spec) int {
		if i := slices.IndexFunc(slow, func(part string) bool { return strings.Contains(batch[0].name, part) }); i >= 0 {
			return i
		}
		return len(slow)
	}
	slices.SortStableFunc(batches, func(a, b []spec) int { return rank(a) - rank(b) })
	return batches
}
