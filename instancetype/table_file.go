package instancetype

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/manifest"
)

const tableFormatVersion = 1

// tableLine is one line of a table's text, which has exactly one of these.
type tableLine struct {
	FormatVersion int           `json:"formatVersion,omitempty"`
	Source        *tableSource  `json:"source,omitempty"`
	Region        *tableRegion  `json:"region,omitempty"`
	Profile       *tableProfile `json:"profile,omitempty"`
	Price         *tablePrice   `json:"price,omitempty"`
}

// Text returns the table as ReadTable reads it: the format version, then one JSON object
// to a line, in a fixed order, so that a new table makes a small diff.
func (t *Table) Text() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	write := func(line tableLine) { _ = encoder.Encode(line) } // Plain structs always encode.
	write(tableLine{FormatVersion: tableFormatVersion})
	for _, source := range t.sources {
		write(tableLine{Source: &source})
	}
	for _, region := range t.regions {
		write(tableLine{Region: &region})
	}
	for _, name := range slices.Sorted(maps.Keys(t.profiles)) {
		write(tableLine{Profile: &tableProfile{Type: t.profiles[name]}})
	}
	for _, key := range slices.SortedFunc(maps.Keys(t.prices), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		write(tableLine{Price: new(t.prices[key])})
	}
	return text.String()
}

// ReadTable reads what [Table.Text] wrote, and refuses the format of a later release. If the report has an error there is no table.
func ReadTable(file joinery.File) (*Table, joinery.Report) {
	text, err := manifest.Text(file.Name, file.Data)
	if err != nil {
		return nil, joinery.FindingsOf(err)
	}
	refuse := func(number int, message, fix string) (_ *Table, report joinery.Report) {
		report.AddError("instancetype.table-format", fmt.Sprintf("%s:%d", file.Name, number), message, fix)
		return nil, report
	}
	const writeAgain = "write it again with `joinery instances table`"
	// A later format may change everything but its first value.
	var first tableLine
	_ = json.NewDecoder(bytes.NewReader(text)).Decode(&first) // What is not JSON has no version.
	if first.FormatVersion < 1 {
		return refuse(1, "does not start with a table's formatVersion", writeAgain)
	}
	if first.FormatVersion > tableFormatVersion {
		return refuse(1, fmt.Sprintf("has format version %d, and this release reads up to %d", first.FormatVersion, tableFormatVersion), "upgrade Joinery, or "+writeAgain)
	}

	table := &Table{}
	table.prepare()
	for i, encoded := range bytes.Split(text, []byte("\n")) {
		if len(bytes.TrimSpace(encoded)) == 0 {
			continue
		}
		var line tableLine
		switch err := json.Unmarshal(encoded, &line); {
		case err != nil:
			return refuse(i+1, "is not one JSON object of a table: "+err.Error(), writeAgain)
		case line.FormatVersion == first.FormatVersion:
		case line.Source != nil:
			table.sources = append(table.sources, *line.Source)
		case line.Region != nil && line.Region.Name != "" && line.Region.Of != "":
			table.regions = append(table.regions, *line.Region)
		case line.Profile != nil && usableName(line.Profile.Name):
			table.profiles[line.Profile.Name] = line.Profile.Type
		case line.Price != nil && line.Price.AsOf != "" && line.Price.Region != "" && line.Price.Profile != "":
			table.prices[[2]string{line.Price.Region, line.Price.Profile}] = *line.Price
		default:
			return refuse(i+1, "is not a source, or a region, a profile or a dated price with its names", writeAgain)
		}
	}
	return table, nil
}
