package planner

import (
	"cmp"
	"strings"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/planner/internal/document"
)

// Input is a row as it was saved: any JSON value.
type Input string

// MarshalJSON returns the input as it is.
func (in Input) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(in, "null")), nil }

// UnmarshalJSON keeps data as it is.
func (in *Input) UnmarshalJSON(data []byte) error {
	*in = Input(data)
	return nil
}

func (in Input) url() string {
	saved := document.Value(in)
	if saved.IsObject() {
		saved = saved.Member("url")
	}
	return saved.Text()
}

// Decode fills row with what the input says, and reuses the memory that row
// points to. Other mappers give the same fields other types, such as a status
// in quotes or an error as an object, so it reads what they mean and never
// fails. An input that is neither a string nor an object leaves row.URL empty.
func (in Input) Decode(row *discovery.Row) {
	clicks := row.Clicks
	*row = discovery.Row{Sources: row.Sources[:0]}
	saved := document.Value(in)
	if !saved.IsObject() {
		row.URL = saved.Text()
		return
	}
	hasURL := false
	for name, value := range saved.Members() {
		switch name := strings.ToLower(name); name {
		case "url":
			if !hasURL { // the first, as url gives
				row.URL, hasURL = value.Text(), true
			}
		case "source", "sources":
			for source := range strings.FieldsSeq(value.Text()) { // a record has one, and a table parts them by spaces
				row.Sources = append(row.Sources, discovery.Source(source))
			}
			for _, source := range value.Members() {
				row.Sources = append(row.Sources, discovery.Source(source.Text()))
			}
		case "clicks":
			if n, ok := value.Int(); ok {
				if row.Clicks = clicks; clicks == nil {
					row.Clicks = new(int)
				}
				*row.Clicks = n
			}
		case "depth":
			row.Depth, _ = value.Int()
		case "inlinks":
			row.Inlinks, _ = value.Int()
		case "status":
			row.Status, _ = value.Int()
		case "disallowed":
			row.Disallowed = value.True()
		case "noindex":
			row.Noindex = value.True()
		default:
			if field := textField(row, name); field != nil && value != "false" {
				*field = value.Display()
			}
		}
	}
}

func textField(row *discovery.Row, name string) *string {
	switch name {
	case "parent":
		return &row.Parent
	case "text":
		return &row.Text
	case "title":
		return &row.Title
	case "redirect":
		return &row.Redirect
	case "canonical":
		return &row.Canonical
	case "etag":
		return &row.ETag
	case "lastmodified":
		return &row.LastModified
	case "error":
		return &row.Error
	case "sitemap":
		return &row.Sitemap
	case "lastmod":
		return &row.Lastmod
	case "changefreq":
		return &row.Changefreq
	case "priority":
		return &row.Priority
	case "foundas":
		return &row.FoundAs
	case "change":
		return (*string)(&row.Change)
	}
	return nil
}
