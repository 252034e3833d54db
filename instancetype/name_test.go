package instancetype

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryBuiltInNameStatesItsSize(t *testing.T) {
	for _, profile := range BuiltIn().Catalog("").Types() {
		cpu, memory, gpus := sizeFromName(profile.Name)
		assert.Equal(t, []int{profile.CPU, profile.MemoryGiB, profile.GPUs}, []int{cpu, memory, gpus}, profile.Name)
	}
}

func FuzzSizeFromName(f *testing.F) {
	for _, name := range []string{"bx2-2x8", "gx3d-160x1792x8h100", "gx2-8x64x1v100", "bx2.4x16", "bx2-02x8", "a-99999999999999999999x1", "bx2-2x8\n", ""} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		cpu, memory, gpus := sizeFromName(name)
		if cpu == 0 {
			require.Zero(t, memory+gpus)
			return
		}
		size, stated := Type{Name: name}.Size(), fmt.Sprintf("%dx%d", cpu, memory)
		require.True(t, size == stated && gpus == 0 || strings.HasPrefix(size, fmt.Sprintf("%sx%d", stated, gpus)))
	})
}
