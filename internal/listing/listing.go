// Package listing finds the resources of one kind in saved replies of IBM Cloud's API or CLI.
package listing

import (
	"slices"
	"strings"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/internal/manifest"
)

// Listing is the items of some files, each still to be decoded.
type Listing struct {
	Items []manifest.Document
	// Partial reports that there are pages and each links to a next one, so the last is missing.
	Partial bool
	// Name is the files' names, for a finding about them all.
	Name string
}

// Read takes bare items, arrays of them, and pages that hold them under one of the keys.
func Read(files []joinery.File, keys ...string) (Listing, joinery.Report) {
	docs, report := manifest.ParseFiles(files)
	list := Listing{Name: joinNames(files)}
	var linked, ended bool
	for _, doc := range docs {
		isPage := false
		for key, value := range manifest.Pairs(doc.Node) {
			// A resource may list others too, as an ACL does its subnets, but only by reference.
			if slices.Contains(keys, key.Value) && value.Tag == "!!seq" && !doc.Has("id") {
				isPage = true
				for _, item := range value.Content {
					list.Items = append(list.Items, manifest.Document{File: doc.File, Node: item})
				}
			}
		}
		switch {
		case !isPage:
			list.Items = append(list.Items, doc)
		case doc.Has("next", "href"):
			linked = true
		default:
			ended = true
		}
	}
	list.Partial = linked && !ended
	return list, report
}

func joinNames(files []joinery.File) string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Name
	}
	return strings.Join(names, ", ")
}
