package promises

import (
	"os"

	"github.com/joinery/joinery/internal/manual"
)

// findingCodes lists the codes in the manual's tables. The manual's own tests hold those to the source, both ways.
func findingCodes(root string) (Set, error) {
	pages, err := manual.Read(os.DirFS(root))
	set := Set{}
	for _, row := range manual.CodeRows(pages) {
		for _, code := range row.Codes {
			set.add(code)
		}
	}
	return set, err
}
