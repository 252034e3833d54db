package sandbox

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
)

// Log keeps what providers log. The zero value is ready, and it is safe for concurrent use.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *Log) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(text)
}

// Logger writes to the log, with the time of day.
func (l *Log) Logger() logr.Logger {
	return funcr.New(func(_, line string) { fmt.Fprintln(l, time.Now().Format(time.TimeOnly), line) }, funcr.Options{})
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
