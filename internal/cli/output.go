package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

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

// Output is a command's -o flag.
type Output struct {
	cmd     *cobra.Command
	format  string
	formats []string
}

// AddOutput gives cmd the -o flag, with text, json and any formats of its own.
func AddOutput(cmd *cobra.Command, more ...string) *Output {
	o := &Output{cmd: cmd, format: "text", formats: append([]string{"text", "json"}, more...)}
	cmd.Flags().VarP(o, "output", "o", "output format: "+strings.Join(o.formats, ", "))
	CompleteValues(cmd, "output", o.formats...)
	return o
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
	if o.format == "json" {
		err = writeJSON(o.cmd.OutOrStdout(), result, report)
	} else {
		if result != nil {
			err = result.WriteText(o.cmd.OutOrStdout(), o.format)
		}
		writeFindings(o.cmd.ErrOrStderr(), report)
	}
	if err != nil {
		return fmt.Errorf("writing the output: %w", err)
	}
	if verdict, ok := result.(Verdict); report.HasErrors() || ok && !verdict.Yes() {
		return exitStatus(exitNotYes)
	}
	return nil
}

// Table writes aligned columns. The first row is the heading.
func Table(w io.Writer, rows [][]string) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	if err := table.Flush(); err != nil || len(rows) == 0 {
		return err
	}
	heading, body, _ := strings.Cut(text.String(), "\n")
	_, err := io.WriteString(w, paint(w, bold, heading)+"\n"+body)
	return err
}

var severityStyles = map[joinery.Severity]style{joinery.SeverityError: red, joinery.SeverityWarning: yellow, joinery.SeverityInfo: cyan}

func writeFindings(w io.Writer, report joinery.Report) {
	for _, f := range report {
		fix := f.Fix
		f.Fix = ""
		fmt.Fprintf(w, "%s %s %s\n", paint(w, severityStyles[f.Severity], string(f.Severity)+":"), f.Error(), paint(w, faint, "["+f.Code+"]"))
		if fix != "" {
			fmt.Fprintf(w, "  %s %s\n", paint(w, bold, "fix:"), fix)
		}
	}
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
	if fields["findings"], err = marshal(append(joinery.Report{}, report...)); err != nil {
		return err
	}
	encoded, err := marshal(fields)
	if err != nil {
		return err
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
