package operator

import "github.com/joinery/joinery/examples/karpenter-provider/internal/drift"

func newDriftDetector(s *Shared) *drift.Detector {
	return &drift.Detector{Client: s.Client, Classes: s.Classes}
}
