package ibmsim

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var tagSyntax = regexp.MustCompile(`^[A-Za-z0-9 _.:-]{1,128}$`)

// Tags returns a resource's tags, sorted, including those that reads do not show yet.
func (s *Server) Tags(crn string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.tags[crn]))
}

func (s *Server) seedTags() {
	for _, subnet := range s.account.Subnets {
		crn := s.crn(subnet.Zone, "subnet", subnet.ID)
		s.tags[crn] = map[string]time.Time{}
		for _, tag := range s.account.SubnetTags[subnet.ID] {
			s.tags[crn][strings.ToLower(tag)] = time.Time{}
		}
	}
}

func (s *Server) tagRoutes() []route {
	return []route{{"POST /v3/tags/attach", "attach_tag", s.attachTags}, {"GET /v3/tags", "list_tags", s.listTags}}
}

func (s *Server) attachTags(request *http.Request) reply {
	type result struct {
		CRN     string `json:"resource_id"`
		IsError bool   `json:"is_error"`
	}
	var body struct {
		Resources []result `json:"resources"`
		Tags      []string `json:"tag_names"`
	}
	if err := json.NewDecoder(request.Body).Decode(&body); err != nil || len(body.Resources) == 0 || len(body.Resources) > maxLimit {
		return s.fail(http.StatusBadRequest, "bad_request", "Give from 1 to 100 resources.")
	}
	for _, tag := range body.Tags {
		if !tagSyntax.MatchString(tag) {
			return s.badField("bad_field", "tag_names", tag, "The tag is not valid.")
		}
	}
	for i, resource := range body.Resources {
		if at := slices.IndexFunc(s.volumes, func(v *Volume) bool { return v.CRN == resource.CRN }); at >= 0 {
			tags := slices.Concat(s.volumes[at].Tags, body.Tags)
			slices.Sort(tags)
			s.volumes[at].Tags = slices.Compact(tags)
		} else if !slices.ContainsFunc(s.instances, func(in *instance) bool { return in.CRN == resource.CRN }) {
			body.Resources[i].IsError = true // Inside a 200.
			continue
		}
		if s.tags[resource.CRN] == nil {
			s.tags[resource.CRN] = map[string]time.Time{}
		}
		for _, tag := range body.Tags {
			if _, attached := s.tags[resource.CRN][strings.ToLower(tag)]; !attached {
				s.tags[resource.CRN][strings.ToLower(tag)] = s.options.Now().Add(s.options.Variants.TagLag)
			}
		}
	}
	return jsonReply(http.StatusOK, struct {
		Results []result `json:"results"`
	}{body.Resources})
}

func (s *Server) listTags(request *http.Request) reply {
	query := request.URL.Query()
	tags := s.tags[query.Get("attached_to")]
	visible := []reference{}
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		if !tags[tag].After(s.options.Now()) {
			visible = append(visible, reference{Name: tag})
		}
	}
	offset, _ := strconv.Atoi(query.Get("offset"))
	rest := visible[min(max(offset, 0), len(visible)):]
	return jsonReply(http.StatusOK, struct {
		Total int         `json:"total_count"`
		Items []reference `json:"items"`
	}{len(visible), rest[:min(len(rest), s.options.MaxPageSize)]})
}
