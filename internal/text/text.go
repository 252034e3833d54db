// Package text turns what editors save into plain text.
package text

import (
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// windowsLineEnd allows for a file that was converted twice.
var windowsLineEnd = regexp.MustCompile(`\r+\n`)

// Decode returns UTF-8 with LF line ends and no byte order mark. UTF-16 is recognised by its mark.
// A lone CR ends a line only in a text that has no LF, so that one inside a value stays.
func Decode(saved string) string {
	// The decoders replace what they cannot read, and so never fail.
	decoded, _, _ := transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), saved)
	if !strings.Contains(decoded, "\n") {
		return strings.ReplaceAll(decoded, "\r", "\n")
	}
	return windowsLineEnd.ReplaceAllLiteralString(decoded, "\n")
}
