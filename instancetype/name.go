package instancetype

import (
	"regexp"
	"strconv"
)

// maxNameLength is IBM's limit, and that of a label's value, which a profile's name becomes.
const maxNameLength = 63

var labelValue = regexp.MustCompile(`^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`)

func usableName(name string) bool { return len(name) <= maxNameLength && labelValue.MatchString(name) }

// nameSyntax is <family>-<vCPUs>x<GiB>, and for GPUs x<count><model>, as in gx3-32x160x2l4.
var nameSyntax = regexp.MustCompile(`^[a-z][a-z0-9]*-([1-9]\d{0,5})x([1-9]\d{0,5})(?:x([1-9]\d{0,2})[a-z][a-z0-9]*)?$`)

// sizeFromName returns the size that a profile's name states, or zeros.
func sizeFromName(name string) (cpu, memoryGiB, gpus int) {
	if len(name) > maxNameLength {
		return 0, 0, 0
	}
	parts := nameSyntax.FindStringSubmatch(name)
	if parts == nil {
		return 0, 0, 0
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // The syntax leaves only an absent GPU count to fail, which is 0.
		return n
	}
	return number(parts[1]), number(parts[2]), number(parts[3])
}
