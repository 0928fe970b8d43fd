package main

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mapstage/mapstage/discovery"
	"github.com/mapstage/mapstage/discovery/links"
)

var (
	hiddenTags = strings.Fields("script style title noscript noframes noembed iframe")
	inlineTags = strings.Fields("a abbr b cite code em i kbd mark s samp small span strong sub sup tt u var wbr")
)

// readText reads HTML and plain text, and leaves any other body where it is.
func readText(body io.Reader, contentType string) (title, text string, err error) {
	isHTML := links.IsHTML(contentType)
	if !isHTML && !strings.HasPrefix(strings.ToLower(contentType), "text/plain") {
		return "", "", nil
	}
	raw, err := io.ReadAll(io.LimitReader(body, discovery.MaxPageSize+1))
	if err != nil {
		return "", "", err
	}
	if len(raw) > discovery.MaxPageSize {
		return "", "", fmt.Errorf("the page is larger than %d MiB", discovery.MaxPageSize>>20)
	}
	encoding, _, _ := charset.DetermineEncoding(raw, contentType)
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), raw)
	if err != nil || !isHTML {
		return "", string(decoded), err
	}
	return new(links.Skimmer).Skim(raw, contentType).Title, visibleText(decoded), nil
}

// visibleText returns a page's words, with one space between them.
func visibleText(page []byte) string {
	var text strings.Builder
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for hidden := false; ; {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			return strings.Join(strings.Fields(text.String()), " ")
		case html.TextToken:
			if !hidden {
				text.Write(tokens.Text())
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokens.TagName()
			if kind == html.SelfClosingTagToken {
				tokens.NextIsNotRawText() // XHTML's <script/>
			}
			hidden = kind == html.StartTagToken && slices.Contains(hiddenTags, string(name))
			if !slices.Contains(inlineTags, string(name)) {
				text.WriteByte(' ')
			}
		}
	}
}
