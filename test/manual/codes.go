package manual

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// CodeRow is a row of a table of finding codes.
type CodeRow struct {
	Codes   []string
	Meaning string
	// Page is the file that has the table, and Anchor the heading above it.
	Page, Anchor string
}

// CodesPage is generated from the other pages.
const CodesPage = "docs/codes.md"

var (
	codeInCell   = regexp.MustCompile("`([a-z]+\\.[a-z0-9-]+)`")
	severityCell = regexp.MustCompile(`^(error|warning|info)`)
)

// CodeRows returns the rows of each table with a column headed "code", sorted by code. Where a code is in several
// tables, the one that has a column "meaning" defines it, and the others only refer to it.
func CodeRows(pages []Page) []CodeRow {
	var definitions, references []CodeRow
	for _, page := range pages {
		var anchor string
		var headings []string
		for _, line := range page.Lines {
			if a := Anchor(line); a != "" {
				anchor = a
			}
			cells := cellsOf(line)
			switch {
			case !strings.HasPrefix(line, "|") || page.Path == CodesPage:
				headings = nil
			case headings == nil:
				headings = cells
			case slices.Contains(headings, "meaning"):
				definitions = append(definitions, newCodeRow(path.Base(page.Path), anchor, headings, cells))
			default:
				references = append(references, newCodeRow(path.Base(page.Path), anchor, headings, cells))
			}
		}
	}
	var rows []CodeRow
	seen := map[string]bool{}
	for i, row := range append(definitions, references...) {
		row.Codes = slices.DeleteFunc(row.Codes, func(code string) bool { return i >= len(definitions) && seen[code] })
		for _, code := range row.Codes {
			seen[code] = true
		}
		if len(row.Codes) > 0 {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b CodeRow) int { return strings.Compare(a.Codes[0], b.Codes[0]) })
	return rows
}

func cellsOf(line string) []string {
	const escapedBar = "\x00"
	cells := strings.Split(strings.ReplaceAll(line, `\|`, escapedBar), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), escapedBar, `\|`)
	}
	return cells
}

func newCodeRow(page, anchor string, headings, cells []string) CodeRow {
	row, severity := CodeRow{Page: page, Anchor: anchor}, ""
	for i, cell := range cells[:min(len(cells), len(headings))] {
		switch heading := headings[i]; {
		case heading == "code" || strings.HasPrefix(heading, "code "):
			for _, match := range codeInCell.FindAllStringSubmatch(cell, -1) {
				row.Codes = append(row.Codes, match[1])
			}
		case heading == "severity":
			if severityCell.MatchString(cell) {
				severity = strings.ToUpper(cell[:1]) + cell[1:] + ". "
			}
		case heading == "meaning" || row.Meaning == "":
			row.Meaning = strings.ReplaceAll(cell, "](#", "]("+page+"#")
		}
	}
	row.Meaning = severity + row.Meaning
	return row
}
