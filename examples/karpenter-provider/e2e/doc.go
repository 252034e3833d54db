// Package e2e tests the provider on a real control plane, with real Karpenter core and a simulated cloud.
package e2e
