package planner

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mapstage/mapstage/discovery"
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
	saved := gjson.Parse(string(in))
	if saved.IsObject() {
		return member(saved, "url").Str
	}
	return saved.Str
}

// Decode fills row with what the input says, and reuses the memory that row
// points to. Other mappers give the same fields other types, such as a status
// in quotes or an error as an object, so it reads what they mean and never
// fails. An input that is neither a string nor an object leaves row.URL empty.
func (in Input) Decode(row *discovery.Row) {
	clicks := row.Clicks
	*row = discovery.Row{URL: in.url(), Sources: row.Sources[:0]}
	saved := gjson.Parse(string(in))
	if !saved.IsObject() {
		return
	}
	for name, value := range saved.ForEach {
		switch name := strings.ToLower(name.Str); name {
		case "source", "sources":
			for _, source := range value.ForEach {
				row.Sources = append(row.Sources, discovery.Source(source.Str))
			}
		case "clicks":
			if value.Type == gjson.Number {
				if row.Clicks = clicks; clicks == nil {
					row.Clicks = new(int)
				}
				*row.Clicks = int(value.Int())
			}
		case "depth":
			row.Depth = int(value.Int())
		case "inlinks":
			row.Inlinks = int(value.Int())
		case "status":
			row.Status = int(value.Int())
		case "disallowed":
			row.Disallowed = value.Bool()
		case "noindex":
			row.Noindex = value.Bool()
		default:
			if field := textField(row, name); field != nil && value.Type != gjson.False {
				*field = value.String()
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
