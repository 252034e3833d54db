// Package shell writes text into POSIX shell scripts.
package shell

import "strings"

// Quote returns one word that the shell reads as exactly the text.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
