package instancetype_test

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/instancetype"
)

const priceHeader = "profile,region,usd_per_hour\n"

func TestPricesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	want := map[string]map[string]instancetype.Quote{"eu-de": {"a": {OnDemand: cents(12)}, "b": {OnDemand: cents(100)}}}
	for form, text := range map[string]string{
		"as typed":         priceHeader + "a, eu-de, 0.12\nb,eu-de,$1.00",
		"from Excel":       "\ufeffsep=;\r\nprofile;region;usd_per_hour;\r\na;eu-de;0,12;\r\n;;;\r\nb;eu-de;1,000;\r\n",
		"titled":           "IBM's \"list\" prices\nExported today,,\n\n" + priceHeader + "a,eu-de,.12\n# a note\n" + priceHeader + "b,eu-de,1\n",
		"other columns":    "Note\tUSD per hour\tRegion\tProfile\n\t0.12\tEU-DE\ta\nx, y\t 1.00\teu-de\tB\n",
		"quoted":           `"profile","region","usd_per_hour"` + "\r" + `"a","eu-de","0.12"` + "\r" + `"b","eu-de"," 1.00"`,
		"two files joined": "profile,region,usd_per_hour,vcpus\na,eu-de,0.12,2\n\ufeffprofile,region,vcpus,usd_per_hour\nb,eu-de,4,1\n",
		"repeated alike":   priceHeader + "a,eu-de,0.12\na,eu-de,1.2E-01\na,eu-de,N/A\nb,eu-de,1\n",
	} {
		got, report := instancetype.ReadPrices(files(text))
		assert.Empty(t, report, form)
		assert.Equal(t, want, got, form)
	}
}

func TestBadPricesAreRefusedWithTheLineAndCause(t *testing.T) {
	for text, cause := range map[string]string{
		priceHeader + `a,eu-de,"1,000"`:                               `f:2: price "1,000" has a comma`,
		"profile;region;usd_per_hour\na;eu-de;1,000":                  `f:2: price "1,000" has a comma`,
		"profile;region;usd_per_hour\na;eu-de;0,12\nb;eu-de;1.5":      `f:2: price "0,12" has a comma`,
		"title\n" + priceHeader + "\na,eu-de,1,000":                   "f:4: the row has more cells",
		"profile,region,usd_per_hour,note\na,eu-de,1,000,":            "f:2: the row has more cells",
		"profile,region,usd_per_hour,note\na,eu-de,1,000":             "f:2: the price 1 is followed by 000",
		"profile,region,usd_per_hour,note\na,eu-de,1,05":              "f:2: the price 1 is followed by 05",
		"profile,region,usd_per_hour,spot_usd_per_hour\na,eu-de,1,25": "f:2: the price 1 is followed by 25",
		"PK\x03\x04\x14\x00":                                          "save the sheet as CSV",
		priceHeader + "a,eu-de,-0.10":                                 "is negative",
		priceHeader + "a,eu-de,€1":                                    "is not a number of US dollars",
		priceHeader + "a,eu-de,\"1\nb,eu-de,2":                        "f:2: is not valid CSV",
		priceHeader:                                                   "has no row",
		"profile,region,price\na,eu-de,1":                             "has no header",
		"profile,region,usd_per_hour,usd_per_hour\na,eu-de,1,2\n":     "two columns named usd_per_hour",
	} {
		got, report := instancetype.ReadPrices(files(text))
		assert.ErrorContains(t, report.Err(), cause, text)
		assert.Nil(t, got)
	}
}

func TestPricesOfSeveralFilesAreMergedEachWithItsOwnDecimalMark(t *testing.T) {
	got, report := instancetype.ReadPrices(append(files(priceHeader+"a,us-south,0.10"), files("profile;region;usd_per_hour\na;eu-de;0,12")...))
	assert.Empty(t, report)
	assert.Equal(t, map[string]map[string]instancetype.Quote{"us-south": {"a": {OnDemand: cents(10)}}, "eu-de": {"a": {OnDemand: cents(12)}}}, got)
}

func TestPriceFileOverTheLimitIsRefusedUnread(t *testing.T) {
	text := priceHeader + "a,r,1"
	text += strings.Repeat("\n", 4<<20-len(text))
	_, report := instancetype.ReadPrices(files(text))
	require.Empty(t, report)
	_, report = instancetype.ReadPrices(files(text + `"`))
	assert.Equal(t, []string{"input.limit"}, report.Codes())
}

func BenchmarkPriceFileSize(b *testing.B) {
	for _, times := range []int{1, 10} {
		var text strings.Builder
		for i := range 3000 * times {
			fmt.Fprintf(&text, "bx2-%dx8,region-%d,0.%04d\n", i/10, i%10, i%9999+1)
		}
		file := files(priceHeader + text.String())
		b.Run(fmt.Sprint(times, "x"), func(b *testing.B) {
			for b.Loop() {
				if _, report := instancetype.ReadPrices(file); len(report) > 0 {
					b.Fatal(report)
				}
			}
		})
	}
}

func TestDoubtfulPriceRowsAreWarnedOf(t *testing.T) {
	got, report := instancetype.ReadPrices(files("profile,region,usd_per_hour,spot_usd_per_hour\na,r,0.30,0.10\na,r,0.20\nb,r,0\nTotal,,0.50\n"))
	assert.Equal(t, map[string]instancetype.Quote{"a": {OnDemand: cents(30), Spot: cents(10)}, "b": {}}, got["r"])
	assert.ElementsMatch(t, []string{"instancetype.repeated-price", "instancetype.zero-price", "instancetype.skipped-row"}, report.Codes())
}

// FuzzReadPrices holds that a file is read or refused, and that what is read comes back the same from a plain file of it.
func FuzzReadPrices(f *testing.F) {
	for _, text := range []string{readFile(f, "testdata/prices.csv"), "x\nusd_per_hour;profile;region\n0,1;a;b;;\n\"", priceHeader + "a,b,1,000,,\n,"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, report := instancetype.ReadPrices(files(text))
		require.Equal(t, report.HasErrors(), len(got) == 0)
		if report.HasErrors() {
			return
		}
		cell := func(price joinery.Price) string {
			require.NotEqual(t, cents(0), price)
			return price.String()
		}
		rows := [][]string{{"note", "spot_usd_per_hour", "usd_per_hour", "region", "profile"}}
		for region, quotes := range got {
			for profile, quote := range quotes {
				rows = append(rows, []string{"read", cell(quote.Spot), cell(quote.OnDemand), region, profile})
			}
		}
		var plain strings.Builder
		require.NoError(t, csv.NewWriter(&plain).WriteAll(rows))
		again, report := instancetype.ReadPrices(files(plain.String()))
		require.Empty(t, report)
		require.Equal(t, got, again)
	})
}

// FuzzPriceCell holds that a file never gives another price than ParsePrice does, except for a decimal comma or an exponent.
func FuzzPriceCell(f *testing.F) {
	for _, cell := range []string{"$1.00", " 1.00", "1", "1,000", "0,12", "-1", "1e3", ".", "0", "9223372036.854775808"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		var text strings.Builder
		require.NoError(t, csv.NewWriter(&text).WriteAll([][]string{{"profile", "region", "usd_per_hour"}, {"a", "r", cell}}))
		got, _ := instancetype.ReadPrices(files(text.String()))
		if price := got["r"]["a"].OnDemand; price.Known() && !strings.ContainsAny(cell, "eE") {
			want, err := joinery.ParsePrice(strings.Replace(cell, ",", ".", 1))
			require.NoError(t, err)
			require.Equal(t, want, price)
			again, err := joinery.ParsePrice(price.String())
			require.NoError(t, err)
			require.Equal(t, price, again)
		}
	})
}
