package promises

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/exp/apidiff"
)

const library = `
const Limit = 10
const Fast Mode = "fast"
var ErrGone error
type Mode string
type Options struct { Name string; Retry func(attempt int) bool; base; *Extra; private int }
type base struct { Zone string }
func (base) Region() string { return "" }
type Extra struct { Size int }
type Cloud interface { List(prefix string) []string }
type Sealed interface { Name() string; sealed() }
type Client struct{}
func (Client) Get(id string) error { return nil }
func (*Client) Close() {}
func New(name string, tags ...string) *Client { return nil }
func First[T any](items []T) (t T) { return }
func Watch() <-chan map[string][2]byte { return nil }
func Leak() hidden { return hidden{} }
type hidden struct { Field int }
func helper() {}
`

func TestGoAPIGetsTheVerdictOfApidiff(t *testing.T) {
	before := loadSource(t, library)
	for _, c := range []change{
		{"func New(", "func Make(", "p.New is gone"},
		{"name string, tags", "name []byte, tags", "p.New had"},
		{"tags ...string", "tags []string", "p.New had"},
		{"Get(id string)", "Get(id string, more ...int)", "p.Client.Get had"},
		{"(*Client) Close() {}", "(*Client) Close() error { return nil }", "p.Client.Close had"},
		{"(*Client) Close()", "(*Client) close()", "p.Client.Close is gone"},
		{"(Client) Get", "(*Client) Get", "p.Client.Get had [on a value]"},
		{"Limit = 10", "Limit = 11", "p.Limit had [value=10]"},
		{"Limit = 10", "Limit int = 10", "p.Limit had [const untyped int]"},
		{"var ErrGone error", "var ErrGone string", "p.ErrGone had"},
		{"Name string; Retry", "Retry", "p.Options.Name is gone"},
		{"Size int", "Size int64", "p.Extra.Size had"},
		{"Size int", "Size int; Tags []string", "p.Extra had [comparable]"},
		{"Name string; Retry func(attempt int) bool; base; *Extra; private int }\ntype base struct {", "Retry func(attempt int) bool; base; *Extra; private int }\ntype base struct { Name string;", "p.Options.Name newly needs"},
		{"Zone string", "zone string", "p.Options.Zone is gone"},
		{"(base) Region", "(base) region", "p.Options.Region is gone"},
		{"func(attempt int) bool", "func(attempt uint) bool", "p.Options.Retry had"},
		{"[]string }", "[]string; Count() int }", "p.Cloud newly needs method=Count"},
		{"[]string }", "[]string; count() int }", "p.Cloud had [implementable]"},
		{"Name() string; sealed()", "sealed()", "p.Sealed.Name is gone"},
		{"<-chan", "chan<-", "p.Watch had"},
		{"[2]byte", "[3]byte", "p.Watch had"},
		{"Field int", "Field string", "p.hidden.Field had"},

		{"func helper", "func Helper", ""},
		{"func helper", "func other", ""},
		{"private int", "Public []int", ""},
		{"name string, tags", "title string, labels", ""},
		{"func(attempt int)", "func(n int)", ""},
		{"[2]byte", "[2]uint8", ""},
		{"[T any](items []T) (t T)", "[E interface{}](items []E) (e E)", ""},
		{"(*Client) Close", "(Client) Close", ""},
		{"sealed()", "sealed(); More()", ""},
	} {
		after := loadSource(t, c.apply(t, library))
		c.judge(t, goAPI(before), goAPI(after))
		changes := apidiff.Changes(before[0].Types, after[0].Types).Changes
		assert.Equal(t, c.want != "", slices.ContainsFunc(changes, func(c apidiff.Change) bool { return !c.Compatible }), "apidiff on %q to %q", c.from, c.to)
	}
}

// This is a break that apidiff does not report.
func TestTighterConstraintIsABreak(t *testing.T) {
	c := change{"[T any]", "[T comparable]", "p.First had"}
	c.judge(t, goAPI(loadSource(t, library)), goAPI(loadSource(t, c.apply(t, library))))
}

func TestInternalTypesArePromisedOnlyUnderTheirPublicNames(t *testing.T) {
	list := func(name, field string) Set {
		return goAPI(loadModule(t, map[string]string{
			"internal/model/model.go": "package model\nfunc Make" + name + "() {}\ntype " + name + " struct { " + field + " }",
			"cmd/main.go":             "package main\nfunc main() {}\nfunc Run" + name + "() {}",
			"m.go":                    "package m\nimport \"example.com/m/internal/model\"\ntype Step = model." + name + "\nfunc Steps() []model." + name + " { return nil }",
		}))
	}
	before := list("Step", "Rule string `json:\"rule\"`")
	change{}.judge(t, before, list("Hop", "Rule string `json:\"rule\"`"))
	change{want: "m.Step.Rule is gone"}.judge(t, before, list("Step", "Why string"))
	change{want: "m.Step.Rule had [json=rule]"}.judge(t, before, list("Step", "Rule string `json:\"why\"`"))
}
