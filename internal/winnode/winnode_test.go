package winnode_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/internal/winnode"
	"github.com/joinery/joinery/test/pwshtest"
)

func TestPowerShellReadsEveryQuotedValueBackUnchanged(t *testing.T) {
	pieces := []string{"'", "''", `"`, "`", "$env:HOME", "$(1+1)", "\u2018", "\u2019", "\u201b", "\u201d", "\u2013", "\n", "\r\n", "\r", "\t", "\x00",
		"\ufeff", "'@", "@'", "<#", "#>", "#", ";", " ", `\`, "%PATH%", "--%", "é", "日本", "😀", "a"}
	values := append([]string{""}, pieces...)
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // The test must repeat.
	for range 500 {
		var value strings.Builder
		for range 1 + random.IntN(6) {
			value.WriteString(pieces[random.IntN(len(pieces))])
		}
		values = append(values, value.String())
	}
	var script strings.Builder
	for _, value := range values {
		quoted := winnode.Quote(value)
		assert.Regexp(t, `^[ -~\n]*$`, quoted)
		fmt.Fprintf(&script, "$value = %s\n'=' + [Convert]::ToHexString([Text.Encoding]::UTF8.GetBytes($value))\n", quoted)
	}
	lines := strings.Fields(pwshtest.Run(t, t.TempDir(), script.String()))
	require.Len(t, lines, len(values))
	for i, value := range values {
		assert.Equal(t, "="+hex.EncodeToString([]byte(value)), strings.ToLower(lines[i]), "%q", value)
	}
}

func TestScriptsAreASCIIAndHoldNothingThatJinjaEvaluates(t *testing.T) {
	for _, script := range []string{winnode.BlockUpdates(), winnode.AntreaCleanup(), winnode.ServiceProxy()} {
		assert.Regexp(t, `^[ -~\n]+$`, script)
		assert.NotRegexp(t, `\{[{%#]`, script)
	}
}

func TestTheParserCheckCatchesABrokenScript(t *testing.T) {
	assert.Contains(t, pwshtest.SyntaxErrors(t, "'fine'", "$a = 'it's'"), "terminator")
}
