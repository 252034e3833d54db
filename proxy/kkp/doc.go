// Package kkp reads proxy settings from Kubermatic Kubernetes Platform's objects, and writes them in.
//
// [Read] takes KubermaticConfiguration, Seed, Cluster and ClusterTemplate manifests, and
// [Objects.Resolve] says what KKP would set from them. [Write] puts settings into a user's
// manifest at one level and leaves the rest of the file as it was; [Manifest] starts a new one.
//
// All types are plain values, safe for concurrent use as long as nobody writes to them.
package kkp
