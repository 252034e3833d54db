package cli

import (
	"bufio"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// Table writes aligned columns. The first row is the heading, and an empty row is a blank line.
func Table(w io.Writer, rows [][]string) error {
	return LongTable(w, slices.Values(rows))
}

// LongTable is Table for rows that are too many to hold. It reads them twice, first for the columns' widths.
func LongTable(w io.Writer, rows iter.Seq[[]string]) error {
	var widths []int
	for row := range rows {
		// The last cell is not padded, so it widens no column.
		for i := range len(row) - 1 {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(Printable(row[i])))
		}
	}
	const gap = 3
	out := bufio.NewWriter(w)
	isHeader := true
	for row := range rows {
		var line strings.Builder
		for i, cell := range row {
			cell = Printable(cell)
			line.WriteString(cell)
			if i < len(row)-1 {
				line.WriteString(strings.Repeat(" ", widths[i]+gap-utf8.RuneCountInString(cell)))
			}
		}
		text := line.String()
		if isHeader {
			text = paint(w, bold, text)
			isHeader = false
		}
		if _, err := out.WriteString(text + "\n"); err != nil {
			return err
		}
	}
	return out.Flush()
}
