package instancetype_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/instancetype"
	"github.com/joinery/joinery/test/frozen"
)

func TestFrozenTablesAreReadWhole(t *testing.T) {
	rowsBelowTheVersion := func(text string) json.RawMessage {
		return json.RawMessage("[" + strings.Join(strings.Split(strings.TrimSpace(text), "\n")[1:], ",") + "]")
	}
	for _, file := range frozen.Files(t, ".", "table-*") {
		table, report := instancetype.ReadTable(file)
		require.Empty(t, report)
		frozen.AssertWhole(t, rowsBelowTheVersion(string(file.Data)), rowsBelowTheVersion(table.Text()))
	}
}
