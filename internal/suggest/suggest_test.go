package suggest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/joinery/joinery/internal/suggest"
)

func TestMisspellingsAndFragmentsBothFindTheirName(t *testing.T) {
	valid := []string{"debian-12", "ibm-ubuntu-22-04-minimal", "ibm-ubuntu-24-04-minimal"}
	assert.Equal(t, []string{"debian-12"}, suggest.Nearest("Debain-12", valid, 1))
	assert.Equal(t, []string{"ibm-ubuntu-24-04-minimal"}, suggest.Nearest("ubuntu-24", valid, 1))
}
