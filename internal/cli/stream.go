package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"
)

// LongList is a Result with a list that is too long to hold in memory. Its other fields are marshalled as usual.
type LongList interface {
	ListName() string
	WriteList(w io.Writer) error
}

// WriteJSONList writes a LongList's array, with one item to a line.
func WriteJSONList[T any](w io.Writer, items iter.Seq[T]) error {
	out := bufio.NewWriter(w)
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	line.WriteString("[")
	separator := "\n    "
	for item := range items {
		line.WriteString(separator)
		separator = ",\n    "
		if err := encoder.Encode(item); err != nil {
			return err
		}
		if _, err := out.Write(bytes.TrimSuffix(line.Bytes(), []byte("\n"))); err != nil {
			return err
		}
		line.Reset()
	}
	line.WriteString("\n  ]")
	if _, err := out.Write(line.Bytes()); err != nil {
		return err
	}
	return out.Flush()
}
