// Package schemas holds the JSON Schemas of the request, the result and each
// public message, and the OpenAPI file that refers to them.
package schemas

import "embed"

// Files holds openapi.json and each NAME.schema.json.
//
//go:embed *.json
var Files embed.FS
