package ibmsim

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
)

const (
	defaultLimit = 50
	maxLimit     = 100
)

// listed is an item with its place in a list. Positions rise, and need not be consecutive,
// so that a page token still works after its item is deleted.
type listed[T any] struct {
	position int
	item     T
}

// page answers a VPC list call over items that never move.
func page[T, J any](s *Server, request *http.Request, key string, items []T, keep func(T) bool, render func(T) J) reply {
	var list []listed[T]
	for i, item := range items {
		if keep == nil || keep(item) {
			list = append(list, listed[T]{i, item})
		}
	}
	return pageOf(s, request, key, list, render)
}

func pageOf[T, J any](s *Server, request *http.Request, key string, list []listed[T], render func(T) J) reply {
	query := request.URL.Query()
	limit := defaultLimit
	if query.Has("limit") {
		asked, err := strconv.Atoi(query.Get("limit"))
		if err != nil || asked < 1 || asked > maxLimit && !s.options.Variants.ClampLimit {
			return s.badField("bad_field", "limit", query.Get("limit"), "The limit must be from 1 to 100.")
		}
		limit = asked
	}
	limit = min(limit, maxLimit, s.options.MaxPageSize)

	rest := list
	if query.Has("start") {
		position, err := strconv.ParseInt(query.Get("start"), 36, 0)
		if err != nil {
			return s.badField("bad_field", "start", query.Get("start"), "The page token is not valid.")
		}
		from, _ := slices.BinarySearchFunc(list, int(position), func(l listed[T], p int) int { return l.position - p })
		rest = list[from:]
	}
	items := make([]J, min(limit, len(rest)))
	for i := range items {
		items[i] = render(rest[i].item)
	}

	type link struct {
		Href string `json:"href"`
	}
	self := s.url + request.URL.Path + "?limit=" + strconv.Itoa(limit)
	body := map[string]json.RawMessage{
		key: raw(items), "first": raw(link{self}), "limit": raw(limit), "total_count": raw(len(list)),
	}
	switch {
	case s.faults.repeatPage && query.Has("start"):
		body["next"] = raw(link{self + "&start=" + query.Get("start")})
	case len(rest) > limit:
		body["next"] = raw(link{self + "&start=" + strconv.FormatInt(int64(rest[limit].position), 36)})
	}
	return jsonReply(http.StatusOK, body)
}

func raw[T any](value T) json.RawMessage { return jsonReply(0, value).body }
