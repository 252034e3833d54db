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

// Newest returns the launchable match with the highest version, and of that the latest build.
func (s ImageSelector) Newest(images []Image) (newest Image, found bool) {
	os := strings.NewReplacer("rhel", "redhat").Replace(s.OS)
	wanted := numbers(s.MajorVersion + "-" + s.MinorVersion)
	var newestRank [2][]int
	for _, image := range images {
		parts := stockImageName.FindStringSubmatch(image.Name)
		if parts == nil || !image.Launchable() || !strings.HasPrefix(parts[1]+"-", os+"-") ||
			parts[4] != cmp.Or(s.Architecture, "amd64") || parts[3] != cmp.Or(s.Variant, parts[3]) {
			continue
		}
		rank := [2][]int{numbers(parts[2]), numbers(parts[5])}
		if !slices.Equal(rank[0][:min(len(rank[0]), len(wanted))], wanted) {
			continue
		}
		if cmp.Or(slices.Compare(rank[0], newestRank[0]), slices.Compare(rank[1], newestRank[1]), cmp.Compare(newest.Name, image.Name)) > 0 {
			newest, newestRank, found = image, rank, true
		}
	}
	return newest, found
}

func numbers(hyphenated string) (out []int) {
	for text := range strings.SplitSeq(hyphenated, "-") {
		if n, err := strconv.Atoi(text); err == nil {
			out = append(out, n)
		}
	}
	return out
}
