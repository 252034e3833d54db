package ibmcloud

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Owner is the ID of a cluster that creates instances, usually the UID of its kube-system namespace.
//
// A create takes no tags and no idempotency token, so ownership is carried by the instance's name.
type Owner string

const (
	ownerTagKey    = "joinery-cluster:"
	instanceTagKey = "joinery-instance:"
	// IBM documents 63 characters, and has also documented 40.
	maxNameLength = 40
	hashLength    = 10
)

var (
	notNameCharacters = regexp.MustCompile(`[^a-z0-9]+`)
	ownedNameSyntax   = regexp.MustCompile(`^[a-z][-a-z0-9]*-([0-9a-f]{10})-[0-9a-f]{10}$`)
)

// InstanceName returns "<group>-<hash of the owner>-<hash of the launch>", which is a valid instance, host and node name.
// Group is for people to read, such as a NodePool's name. Launch must be unique, such as a NodeClaim's UID.
func (o Owner) InstanceName(group, launch string) string {
	label := strings.TrimLeft(notNameCharacters.ReplaceAllString(strings.ToLower(group), "-"), "-0123456789")
	label = strings.TrimRight(label[:min(len(label), maxNameLength-2*(hashLength+1))], "-")
	return cmp.Or(label, "node") + "-" + shortHash(string(o)) + "-" + shortHash(launch)
}

// Named reports whether InstanceName of this owner could have made the name.
func (o Owner) Named(name string) bool {
	parts := ownedNameSyntax.FindStringSubmatch(name)
	return parts != nil && parts[1] == shortHash(string(o))
}

// Tag returns the tag that marks the owner's instances.
func (o Owner) Tag() string {
	return ownerTagKey + fmt.Sprintf("%x", sha256.Sum256([]byte(o)))[:32]
}

// VolumeTags mark a volume as one that should go with the named instance. Unlike an instance, a volume can be tagged at create.
func (o Owner) VolumeTags(instanceName string) []string {
	return []string{o.Tag(), instanceTagKey + instanceName}
}

// InstanceOf returns the instance name in tags from this owner's VolumeTags, or "".
func (o Owner) InstanceOf(tags []string) string {
	for _, tag := range tags {
		if name, ok := strings.CutPrefix(tag, instanceTagKey); ok && o.Named(name) && slices.Contains(tags, o.Tag()) && !o.Disputed(tags) {
			return name
		}
	}
	return ""
}

// Disputed reports whether an instance's tags name another owner: another cluster, or the Karpenter provider for IBM Cloud of kubernetes-sigs.
func (o Owner) Disputed(tags []string) bool {
	for _, tag := range tags {
		if strings.HasPrefix(tag, ownerTagKey) && tag != o.Tag() || strings.HasPrefix(tag, "managed-by:karpenter-") {
			return true
		}
	}
	return false
}

func shortHash(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:hashLength]
}
