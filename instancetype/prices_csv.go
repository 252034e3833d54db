package instancetype

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

var (
	threeDigits = regexp.MustCompile(`^\d{3}(\.\d*)?$`)
	notWord     = regexp.MustCompile(`[^a-z]+`)
)

// priceRow is one line of a price file, as text.
type priceRow struct{ at, profile, region, onDemand, spot string }

// priceHeader is the header's cells, spelled as the columns are named.
type priceHeader []string

func newPriceHeader(cells []string) priceHeader {
	header := make(priceHeader, len(cells))
	for i, cell := range cells {
		header[i] = strings.Trim(notWord.ReplaceAllString(strings.ToLower(cell), "_"), "_")
	}
	return header
}

func (h priceHeader) complete() bool {
	return slices.Contains(h, "profile") && slices.Contains(h, "region") && slices.Contains(h, "usd_per_hour")
}

func (h priceHeader) cell(cells []string, column string) string {
	if i := slices.Index(h, column); i >= 0 && i < len(cells) {
		return strings.TrimSpace(cells[i])
	}
	return ""
}

// overflows reports whether a row has more cells than it should, as when a price has an unquoted comma.
func (h priceHeader) overflows(cells []string) bool {
	return len(cells) > len(h) && (strings.TrimSpace(strings.Join(cells[len(h):], "")) != "" ||
		threeDigits.MatchString(cells[slices.Index(h, "usd_per_hour")+1]))
}

// splitThousands returns the halves of a price such as 1,000 that an unquoted comma has spread over two cells.
func (h priceHeader) splitThousands(cells []string) (thousands, rest string, split bool) {
	i := slices.Index(h, "usd_per_hour")
	if i+1 >= len(cells) {
		return "", "", false
	}
	return cells[i], cells[i+1], cells[i+1] != "" && cells[i+1][0] == '0' && thousandsShaped.MatchString(cells[i]+","+cells[i+1])
}

func newCSVReader(text []byte, separator rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// findPriceHeader returns the header, its line number and a reader of what follows. The reader is nil if there is none.
func findPriceHeader(text []byte) (priceHeader, int, *csv.Reader) {
	const maxTitleRows = 100
	number, offset := 0, 0
	for line := range bytes.Lines(text) {
		if number, offset = number+1, offset+len(line); number > maxTitleRows {
			break
		}
		for _, separator := range ",;\t|" {
			cells, err := newCSVReader(line, separator).Read()
			if header := newPriceHeader(cells); err == nil && header.complete() {
				return header, number, newCSVReader(text[offset:], separator)
			}
		}
	}
	return nil, 0, nil
}

func readPriceRows(name string, text []byte) (rows []priceRow, report joinery.Report) {
	header, headerLine, reader := findPriceHeader(text)
	if reader == nil {
		report.AddError("instancetype.bad-price-file", name, "has no header with the columns profile, region and usd_per_hour", "add that header, and save the file as CSV")
		return nil, report
	}
	position := func(line int) string { return fmt.Sprintf("%s:%d", name, headerLine+line) }
	for i, column := range header {
		if slices.Contains([]string{"profile", "region", "usd_per_hour", "spot_usd_per_hour"}, column) && slices.Index(header, column) < i {
			report.AddError("instancetype.bad-price-file", position(0), "has two columns named "+column, "remove or rename one")
		}
	}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, report
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			report.AddError("instancetype.bad-price-file", position(syntax.StartLine), "is not valid CSV: "+syntax.Err.Error(), "check the quotes there")
			return nil, report
		}
		line, _ := reader.FieldPos(0)
		row := priceRow{
			position(line), strings.ToLower(header.cell(cells, "profile")), strings.ToLower(header.cell(cells, "region")),
			header.cell(cells, "usd_per_hour"), header.cell(cells, "spot_usd_per_hour"),
		}
		thousands, rest, split := header.splitThousands(cells)
		switch whole := strings.TrimSpace(strings.Join(cells, "")); {
		case whole == "" || whole[0] == '#' || row.profile == "profile":
		case header.overflows(cells):
			report.AddError("instancetype.bad-price", row.at, "the row has more cells than the header, as when a price has a comma", "write prices like 1000 or 1.25")
		case split:
			report.AddError("instancetype.bad-price", row.at, fmt.Sprintf("the price %s is followed by %s, as if a comma had split it", thousands, rest), "write prices like 1000 or 1.25")
		case row.profile == "" || row.region == "":
			report.AddWarning("instancetype.skipped-row", row.at, "the row has no profile or no region, so it is skipped", "")
		default:
			rows = append(rows, row)
		}
	}
}
