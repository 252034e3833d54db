package ibmsim

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
)

// Override answers matching calls in place of the service, which does not carry them out.
// It stands for a missing right, an outage of one VPC, or a reply that is well formed and wrong.
type Override struct {
	// Operations are names such as "list_instances", as in [Server.Calls].
	Operations []string
	// Containing narrows it to the calls whose path, query or body has this text, such as a VPC's ID.
	Containing string
	// Status is the reply's HTTP status.
	Status int
	// Code and Message make an error in IBM's format.
	Code, Message string
	// Body is sent as JSON in place of that error.
	Body string
	// Times is how many calls it answers. Zero means all, until it is removed.
	Times int
}

// activeOverride is an Override that has not been removed or used up.
type activeOverride struct {
	Override
	answered int
}

// Override applies the override until the returned function is called. Where several match, the oldest answers.
func (s *Server) Override(override Override) (remove func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	active := &activeOverride{Override: override}
	s.faults.overrides = append(s.faults.overrides, active)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.removeOverride(active)
	}
}

func (s *Server) removeOverride(active *activeOverride) {
	s.faults.overrides = slices.DeleteFunc(s.faults.overrides, func(other *activeOverride) bool { return other == active })
}

func (s *Server) overrideReply(operation string, request *http.Request) (answer reply, overridden bool) {
	for _, override := range s.faults.overrides {
		if !slices.Contains(override.Operations, operation) || !mentions(request, override.Containing) {
			continue
		}
		s.failures[FaultOverride]++
		override.answered++
		if override.answered == override.Times {
			s.removeOverride(override)
		}
		if override.Body != "" {
			return reply{status: override.Status, body: []byte(override.Body)}, true
		}
		return s.fail(override.Status, override.Code, override.Message), true
	}
	return reply{}, false
}

func mentions(request *http.Request, text string) bool {
	body, _ := io.ReadAll(request.Body) // The body is already in memory.
	request.Body = io.NopCloser(bytes.NewReader(body))
	return strings.Contains(request.URL.RequestURI(), text) || bytes.Contains(body, []byte(text))
}
