package ibmcloud

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// stockImageName is such as ibm-ubuntu-24-04-2-minimal-amd64-1, whose last number counts builds.
var stockImageName = regexp.MustCompile(`^ibm-([a-z]+(?:-[a-z]+)*)-(\d+(?:-\d+)*)-(?:([a-z]+)-)?(amd64|s390x|arm64)-(\d+)$`)

// ImageSelector picks among IBM's stock images by their names.
type ImageSelector struct {
	// OS is such as "ubuntu", "debian", "rhel" or "rocky".
	OS           string
	MajorVersion string
	// MinorVersion and Variant match anything if empty.
	MinorVersion, Variant string
	// Architecture defaults to "amd64".
	Architecture string
}

// Newest returns the launchable match that was created last, and a deprecated one only if there is no other.
// The version in a name says nothing about age.
func (s ImageSelector) Newest(images []Image) (newest Image, found bool) {
	matches := slices.DeleteFunc(slices.Clone(images), func(image Image) bool { return !image.Launchable() || !s.matches(image.Name) })
	if len(matches) == 0 {
		return Image{}, false
	}
	rank := map[string]int{"deprecated": 0, "partially_available": 1, "available": 2}
	return slices.MaxFunc(matches, func(a, b Image) int {
		return cmp.Or(cmp.Compare(rank[a.Status], rank[b.Status]), a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Name, b.Name))
	}), true
}

func (s ImageSelector) matches(name string) bool {
	parts := stockImageName.FindStringSubmatch(name)
	if parts == nil {
		return false
	}
	os := parts[1]
	version := numbers(parts[2])
	variant := parts[3]
	architecture := parts[4]
	wantedOS := strings.ReplaceAll(s.OS, "rhel", "redhat")
	wantedVersion := numbers(s.MajorVersion + "-" + s.MinorVersion)
	return strings.HasPrefix(os+"-", wantedOS+"-") &&
		slices.Equal(version[:min(len(version), len(wantedVersion))], wantedVersion) &&
		variant == cmp.Or(s.Variant, variant) &&
		architecture == cmp.Or(s.Architecture, "amd64")
}

func numbers(hyphenated string) (out []int) {
	for text := range strings.SplitSeq(hyphenated, "-") {
		if n, err := strconv.Atoi(text); err == nil {
			out = append(out, n)
		}
	}
	return out
}
