package proxy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/joinery/joinery"
)

// Lint is [Settings.Lint] for a list that will be set exactly as written, and not rendered by
// this package. It also names the entries that clients lose to the list's spelling, and an
// entry that Go loses counts as missing.
func (input Input) Lint(facts Facts) joinery.Report {
	s, report := Parse(input)
	if report.HasErrors() || !s.Enabled() {
		return report
	}
	lost := lostWords(input.NoProxy)
	s.NoProxy = List{}
	for _, word := range splitList(input.NoProxy) {
		if e, err := parseEntry(word); err == nil && !slices.Contains(lost[word], string(ClientGo)) {
			s.NoProxy.entries = append(s.NoProxy.entries, e)
		}
	}
	report = append(report, lintSpelling(input.NoProxy)...)
	if s.inUse() {
		_, rendering := s.Environment()
		report = append(report, rendering...)
	}
	return append(report, s.Lint(facts)...)
}

// lintSpelling adds one warning for each set of clients that lose the same entries.
func lintSpelling(list string) (report joinery.Report) {
	lost := lostWords(list)
	var groups []string
	words := map[string][]string{}
	for _, word := range distinct(splitList(list)) {
		if clients := strings.Join(lost[word], ", "); clients != "" {
			groups, words[clients] = append(groups, clients), append(words[clients], word)
		}
	}
	for _, clients := range distinct(groups) {
		report.AddWarning("proxy.misread", "noProxy",
			fmt.Sprintf("as the list is written, %s will not honour %s", clients, strings.Join(words[clients], ", ")),
			"separate entries by commas alone, and write .example.com, 10.0.0.0/8 and ::1 with no * or brackets")
	}
	return report
}

// lostWords returns, for each entry as spelled, the readers of no_proxy that would honour it in canonical form only.
func lostWords(list string) map[string][]string {
	lost := map[string][]string{}
	for _, d := range dialects() {
		if d.ownList != nil {
			continue
		}
		seen := map[string]bool{}
		for _, word := range d.split(list) {
			seen[word] = true
		}
		for _, word := range distinct(splitList(list)) {
			e, err := parseEntry(word)
			if err != nil {
				continue
			}
			honoured := seen[word]
			if to, ok := e.sample(); ok {
				honoured = !d.match(e.String(), to) || d.builtIn != nil && d.builtIn(to) || honoured && d.match(word, to)
			} else if e.kind == kindEverything {
				honoured = d.client == ClientGo && honoured || d.starAlone && list == "*"
			}
			if !honoured && !isPattern(e) {
				lost[word] = append(lost[word], string(d.client))
			}
		}
	}
	return lost
}
