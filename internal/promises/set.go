// Package promises lists what users may rely on, and holds each list to its record in the directory baseline.
// Only tests import it. The rules are in docs/compatibility.md.
package promises

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Set has the facts about each subject, such as a function or a flag. It is not safe for concurrent use.
//
// A fact is something that the user gets, and may never go. A demand, which starts with "needs ",
// is something that the user must give, and may never come to a subject that already exists.
type Set map[string][]string

const (
	needs      = "needs "
	hasDefault = "default="
)

func (s Set) add(subject string, facts ...string) {
	all := s[subject]
	for _, fact := range facts {
		if !slices.Contains(all, fact) {
			all = append(all, fact)
		}
	}
	s[subject] = all
}

// String has a line for each subject, with its facts after tabs.
func (s Set) String() string {
	var text strings.Builder
	for _, subject := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintln(&text, strings.Join(append([]string{subject}, s[subject]...), "\t"))
	}
	return text.String()
}

func parse(text string) Set {
	s := Set{}
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); line != "" {
			columns := strings.Split(line, "\t")
			s.add(columns[0], columns[1:]...)
		}
	}
	return s
}

// breaks returns what worked with the recorded set and may not with the current one.
func breaks(recorded, current Set) (found []string) {
	for _, subject := range slices.Sorted(maps.Keys(recorded)) {
		then := recorded[subject]
		now, exists := current[subject]
		if !exists {
			found = append(found, subject+" is gone")
			continue
		}
		for _, fact := range then {
			if !strings.HasPrefix(fact, needs) && !slices.Contains(now, fact) {
				found = append(found, fmt.Sprintf("%s had [%s], and now has [%s]", subject, fact, strings.Join(now, "; ")))
			}
		}
		for _, fact := range now {
			switch {
			case strings.HasPrefix(fact, needs) && !slices.ContainsFunc(then, func(old string) bool { return implies(old, fact) }):
				found = append(found, subject+" newly "+fact)
			case isDefault(fact) && !slices.ContainsFunc(then, isDefault):
				found = append(found, subject+" newly has "+fact)
			}
		}
	}
	return found
}

func isDefault(fact string) bool { return strings.HasPrefix(fact, hasDefault) }

// implies reports whether all that meets the demand old also meets the demand next.
func implies(old, next string) bool {
	oldKey, oldValue, _ := strings.Cut(old, "=")
	key, value, _ := strings.Cut(next, "=")
	if oldKey != key || oldValue == value {
		return oldKey == key
	}
	if key == needs+"enum" {
		var then, now []json.RawMessage
		return json.Unmarshal([]byte(oldValue), &then) == nil && json.Unmarshal([]byte(value), &now) == nil &&
			!slices.ContainsFunc(then, func(a json.RawMessage) bool {
				return !slices.ContainsFunc(now, func(b json.RawMessage) bool { return slices.Equal(a, b) })
			})
	}
	then, thenErr := strconv.ParseFloat(oldValue, 64)
	now, nowErr := strconv.ParseFloat(value, 64)
	return thenErr == nil && nowErr == nil &&
		(strings.HasPrefix(key, needs+"max") && now >= then || strings.HasPrefix(key, needs+"min") && now <= then)
}

// additions returns the subjects that offer more than was recorded.
func additions(recorded, current Set) (found []string) {
	for _, subject := range slices.Sorted(maps.Keys(current)) {
		then, known := recorded[subject]
		if !known || !slices.Equal(slices.Sorted(slices.Values(then)), slices.Sorted(slices.Values(current[subject]))) {
			found = append(found, subject)
		}
	}
	return found
}
