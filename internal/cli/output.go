package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/joinery/joinery"
)

// Result is a command's answer: a struct whose JSON fields are the command's own.
type Result interface {
	// WriteText writes the answer for people, in the format given with -o ("text" unless the command adds others).
	WriteText(w io.Writer, format string) error
}

// Verdict is a Result that can be "no" without an error finding, such as a denied flow.
type Verdict interface {
	Result
	Yes() bool
}

const (
	formatJSON  = "json"
	formatSARIF = "sarif"
	formatJUnit = "junit"
)

// Output is a command's -o and --fail-on flags.
type Output struct {
	cmd     *cobra.Command
	format  string
	formats []string
	failOn  failOn
}

// AddOutput gives cmd the -o flag, with text, json and any formats of its own.
func AddOutput(cmd *cobra.Command, more ...string) *Output {
	o := &Output{cmd: cmd, format: "text", formats: append([]string{"text", formatJSON}, more...)}
	cmd.Flags().VarP(o, "output", "o", "output format: "+strings.Join(o.formats, ", "))
	CompleteValues(cmd, "output", o.formats...)
	o.failOn = failOn(joinery.SeverityError)
	cmd.Flags().Var(&o.failOn, "fail-on", "exit with status 1 at a finding of this `severity`: error or warning")
	CompleteValues(cmd, "fail-on", joinery.SeverityError, joinery.SeverityWarning)
	return o
}

// AddCheckOutput is AddOutput for a command that can gate a change, which also has the formats that CI systems show.
func AddCheckOutput(cmd *cobra.Command, more ...string) *Output {
	return AddOutput(cmd, append(more, formatSARIF, formatJUnit)...)
}

// failOn is the --fail-on flag.
type failOn joinery.Severity

func (f *failOn) String() string { return string(*f) }

func (*failOn) Type() string { return "severity" }

func (f *failOn) Set(text string) error {
	if text != string(joinery.SeverityError) && text != string(joinery.SeverityWarning) {
		return errors.New("want error or warning")
	}
	*f = failOn(text)
	return nil
}

func (f *failOn) fails(finding joinery.Finding) bool {
	return finding.Severity == joinery.SeverityError || finding.Severity == joinery.Severity(*f)
}

// String returns the chosen format.
func (o *Output) String() string { return o.format }

// Type names the flag's value in help.
func (*Output) Type() string { return "format" }

// Set chooses a format.
func (o *Output) Set(format string) error {
	if !slices.Contains(o.formats, format) {
		return fmt.Errorf("want one of %s", strings.Join(o.formats, ", "))
	}
	o.format = format
	return nil
}

// Print writes the result, which may be nil, and the findings. A command returns
// Print's error, which carries exit status 1 when the answer is not yes.
func (o *Output) Print(result Result, report joinery.Report) error {
	var err error
	switch o.format {
	case formatJSON:
		err = writeJSON(o.cmd.OutOrStdout(), result, report)
	case formatSARIF, formatJUnit:
		err = writeForCI(o.cmd, o.cmd.OutOrStdout(), o.format, result, report, o.failOn)
		writeFindings(o.cmd.ErrOrStderr(), report)
	default:
		if result != nil {
			err = result.WriteText(o.cmd.OutOrStdout(), o.format)
		}
		writeFindings(o.cmd.ErrOrStderr(), report)
	}
	if err != nil {
		return fmt.Errorf("writing the output: %w", err)
	}
	if verdict, ok := result.(Verdict); slices.ContainsFunc(report, o.failOn.fails) || ok && !verdict.Yes() {
		return exitStatus(exitNotYes)
	}
	return nil
}

// writeJSON prints one object: the result's fields and "findings".
func writeJSON(w io.Writer, result Result, report joinery.Report) error {
	fields := map[string]json.RawMessage{}
	if result != nil {
		encoded, err := marshal(result)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(encoded, &fields); err != nil {
			return err
		}
	}
	var err error
	fields["findings"], err = marshal(append(joinery.Report{}, report...))
	if err != nil {
		return err
	}
	encoded, err := marshal(fields)
	if err != nil {
		return err
	}
	if long, ok := result.(LongList); ok {
		if _, err := fmt.Fprintf(w, "{\n  %q: ", long.ListName()); err != nil {
			return err
		}
		if err := long.WriteList(w); err != nil {
			return err
		}
		encoded[0] = ',' // In place of the opening brace.
	}
	_, err = w.Write(encoded)
	return err
}

func marshal[T any](value T) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return buffer.Bytes(), err
}
