package ibmsim

import (
	"cmp"
	"net/http"
)

// Image is a boot image.
type Image struct {
	ID, Name string
	// Status is "available", "deprecated", "obsolete" or "pending".
	Status       string
	Architecture string
	// OSFamily is such as "Ubuntu Linux".
	OSFamily, OSVersion string
	// UserDataFormat is "cloud_init" if empty.
	UserDataFormat string
}

func (s *Server) imageRoutes() []route {
	a := s.account
	return []route{
		{"GET /v1/images", "list_images", func(r *http.Request) reply {
			return page(s, r, "images", a.Images, func(i Image) bool { return passes(r, "name", i.Name) }, s.renderImage)
		}},
		{"GET /v1/images/{id}", "get_image", func(r *http.Request) reply {
			if image := a.image(r.PathValue("id")); image != nil {
				return jsonReply(http.StatusOK, s.renderImage(*image))
			}
			return s.notFound("Image")
		}},
	}
}

type imageJSON struct {
	reference
	Status          string `json:"status"`
	Visibility      string `json:"visibility"`
	UserDataFormat  string `json:"user_data_format"`
	OperatingSystem struct {
		Architecture string `json:"architecture"`
		Family       string `json:"family"`
		Version      string `json:"version"`
	} `json:"operating_system"`
}

func (s *Server) renderImage(i Image) imageJSON {
	out := imageJSON{
		reference: reference{i.ID, s.crn(s.account.Region, "image", i.ID), i.Name},
		Status:    i.Status, Visibility: "public", UserDataFormat: cmp.Or(i.UserDataFormat, "cloud_init"),
	}
	out.OperatingSystem.Architecture, out.OperatingSystem.Family, out.OperatingSystem.Version = i.Architecture, i.OSFamily, i.OSVersion
	return out
}
