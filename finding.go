package joinery

import (
	"errors"
	"slices"
)

// Severity says how much a Finding matters.
type Severity string

// The severities. Only an error makes a check fail.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityInfo    Severity = "info"
)

// Finding is one thing that a check has to say about its input.
type Finding struct {
	Severity Severity `json:"severity"`
	// Code names the kind of finding, such as "discovery.dns-unknown". Codes are stable.
	Code string `json:"code"`
	// Path is the field, object or file position that the finding is about.
	Path string `json:"path"`
	// Message gives the cause. Its wording may change between releases.
	Message string `json:"message"`
	// Fix says what to do about it, if anything is known.
	Fix string `json:"fix"`
}

// Error returns the finding as one line, without its severity and code.
func (f Finding) Error() string {
	line := f.Message
	if f.Path != "" {
		line = f.Path + ": " + line
	}
	if f.Fix != "" {
		line += "; " + f.Fix
	}
	return line
}

// Report is all the findings of a check, in the order they were made.
// The zero value is an empty report.
type Report []Finding

// AddError appends a finding that makes the check fail.
func (r *Report) AddError(code, path, message, fix string) {
	*r = append(*r, Finding{SeverityError, code, path, message, fix})
}

// AddWarning appends a finding about something that may go wrong.
func (r *Report) AddWarning(code, path, message, fix string) {
	*r = append(*r, Finding{SeverityWarning, code, path, message, fix})
}

// AddInfo appends a finding that only explains.
func (r *Report) AddInfo(code, path, message, fix string) {
	*r = append(*r, Finding{SeverityInfo, code, path, message, fix})
}

// HasErrors reports whether any finding is an error.
func (r Report) HasErrors() bool {
	return slices.ContainsFunc(r, func(f Finding) bool { return f.Severity == SeverityError })
}

// Codes returns each finding's code, in order.
func (r Report) Codes() []string {
	codes := make([]string, len(r))
	for i, f := range r {
		codes[i] = f.Code
	}
	return codes
}

// Err joins the report's errors into one, or returns nil if it has none.
// [errors.As] finds the first as a [Finding], and [FindingsOf] finds them all.
func (r Report) Err() error {
	var errs []error
	for _, f := range r {
		if f.Severity == SeverityError {
			errs = append(errs, f)
		}
	}
	return errors.Join(errs...)
}

// FindingsOf returns every Finding that err is or wraps.
func FindingsOf(err error) Report {
	switch e := err.(type) { //nolint:errorlint // This walks the tree itself, to get more than the first match.
	case Finding:
		return Report{e}
	case interface{ Unwrap() error }:
		return FindingsOf(e.Unwrap())
	case interface{ Unwrap() []error }:
		var all Report
		for _, inner := range e.Unwrap() {
			all = append(all, FindingsOf(inner)...)
		}
		return all
	}
	return nil
}
