package calico

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/joinery/joinery/cni/internal/model"
)

func matches(text string, labels map[string]string) (bool, error) {
	e, err := parseSelector(text, endpointKey)
	pod := &model.Endpoint{Identity: &model.Identity{Place: model.PodNetwork, Namespace: "shop", Labels: labels}}
	return e.Eval(pod, pod) == model.Yes, err
}

var (
	sampleLabels = map[string]string{"app": "web", "has": "it's", "a.b/c": ""}
	selectors    = map[string]bool{
		"": true, " all( ) ": true, "!all()": false, "!!all()": true, "global()": false,
		"app=='web'": true, `has == "it's"`: true, "has(has)": true, "! has( db )": true, "a.b/c == ''": true, "db == ''": false,
		"db != 'x'": true, "db not in {'x'}": true, "app notin {'web'}": false, `app in {"db", 'web',}`: true, "app in {}": false,
		"app contains 'e'": true, "app contains '.'": false, "app starts with 'we'": true, "app ends with 'we'": false,
		"all() || all() && !all()": true, "(all() || all()) && !all()": false, "app == '|| all()'": false,
		"projectcalico.org/namespace == 'shop'": true, "pcns.projectcalico.org/name == 'shop'": true,
	}
	badSelectors = []string{
		"app", "app = 'a'", "app == a", "app == 'a", "app in {'a' 'b'}", "app in 'a'", "has()", "(all()", "all())", "all() &&", "all() & all()",
		"all()\n", "app inside {'a'}", strings.Repeat("k", 513) + " == 'a'", strings.Repeat("(", 10_000),
	}
)

func TestSelectorsFollowCalicosGrammar(t *testing.T) {
	for text, want := range selectors {
		got, err := matches(text, sampleLabels)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range badSelectors {
		_, err := matches(text, sampleLabels)
		assert.ErrorContains(t, err, "at column", text)
	}
}

// FuzzSelector checks that any text is read or refused, that what is read can be negated, and that a quoted value stays a value.
func FuzzSelector(f *testing.F) {
	for text := range selectors {
		f.Add(text)
	}
	for _, text := range badSelectors {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := matches(text, sampleLabels); err == nil && strings.Trim(text, " \t") != "" && strings.Count(text, "(") < maxNesting {
			negated, err := matches("!("+text+")", sampleLabels)
			require.NoError(t, err)
			require.NotEqual(t, got, negated)
		}
		if !strings.Contains(text, "'") {
			for value, want := range map[string]bool{text: true, text + "x": false} {
				got, err := matches("app == '"+text+"'", map[string]string{"app": value})
				require.NoError(t, err)
				require.Equal(t, want, got)
			}
		}
	})
}
