package cli

import (
	"io"
	"os"

	"golang.org/x/term"
)

// style is the parameter of an ANSI graphics sequence.
type style string

const (
	bold   style = "1"
	red    style = "1;31"
	yellow style = "1;33"
	cyan   style = "36"
	faint  style = "2"
)

// stream is the program's standard output or error. A write ends the progress line, so the two never mix.
type stream struct {
	file     *os.File
	progress *progress
	colour   bool
}

func newStream(file *os.File, progress *progress) *stream {
	return &stream{file, progress, understandsEscapes(file) && os.Getenv("NO_COLOR") == ""}
}

func (s *stream) Write(p []byte) (int, error) {
	s.progress.end()
	return s.file.Write(p)
}

// understandsEscapes goes by TERM too, which a Windows console that would print them literally does not set.
func understandsEscapes(file *os.File) bool {
	kind := os.Getenv("TERM")
	return kind != "" && kind != "dumb" && term.IsTerminal(int(file.Fd()))
}

// paint returns text in the style if w shows colour, and otherwise as it is.
func paint(w io.Writer, s style, text string) string {
	if out, ok := w.(*stream); !ok || !out.colour {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}
