package links_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"pgregory.net/rapid"

	"github.com/mapstage/mapstage/discovery/links"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line is parsed later.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "5000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const utf8Page = "text/html; charset=utf-8"

// parserFaults matches the pages on which html.Parse may differ from a browser.
// There, TestLinks holds the skimmer to the standard.
var parserFaults = regexp.MustCompile(`(?is)` +
	// Between <!-- and --> in a script, it forgets the comment at a "<" that starts no tag.
	`<script.*<!--.*<(?-i:[^/a-zA-Z]).*<script` +
	// At a template inside SVG or MathML, it drops the rest of the page.
	`|<(svg|math).*<template`)

// numbered makes each address differ, so that none can stand in for another.
func numbered(page string) []byte {
	var out []byte
	for i, part := range strings.Split(page, "§") {
		out = fmt.Appendf(out, "%s%d", part, i)
	}
	return bytes.TrimRight(out, "0123456789")
}

func joined(pieces *rapid.Generator[string], most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(pieces, 0, most), func(s []string) string { return strings.Join(s, "") })
}

func anyOf(choices ...string) *rapid.Generator[string] { return rapid.SampledFrom(choices) }

func TestTagSoup(t *testing.T) {
	soup := joined(anyOf(
		"<a href=§>", "<a href=§>", `<A HREF="§">`, "<a\nhref='§'/>", "</a>", "<a ", " href=§", "<area href=§>", "<iframe src=§>",
		"<", ">", ">", "</", "/", "=", `"`, `'`, `="`, `='`, `= "`, " ", "\r\n", "\x00", "x", "é", "\xe9", "<p", "<p ", "<b c", "</p ", "<div>",
		"<!--", "-->", "--!>", "-", "<!", "<?", "<![CDATA[", "]]>", "<!doctype ", "<body>", "<head>", "</head>", "</html>",
		"<script>", "<script>", "</script>", "<SCRIPT ", "</script", "<script/>", "<script type=application/json>", "<style>", "</style>",
		"<title>", "</title>", "<textarea>", "</textarea>", "<xmp>", "</xmp >", "</iframe>", "<noembed>", "</noembed>", "<noframes>", "</noframes>",
		"<noscript>", "</noscript>", "<plaintext>", "<table>", "<td>", "</table>", "<select>", "<base href=§>", "<base>", "<frame src=§>",
		"<link rel=canonical href=§>", "<link href=§ ", "rel='Alternate prev'", " rel=alternate", " hreflang", " rel=sitemap",
	), 40)
	rapid.Check(t, func(t *rapid.T) {
		page := numbered("<body>" + soup.Draw(t, "page"))
		if parserFaults.Match(page) {
			t.Skip()
		}
		holdToParser(t, page, utf8Page)
		holdToParser(t, page[len("<body>"):], "text/html")
	})
}

func TestValues(t *testing.T) {
	value := joined(anyOf(
		"&", "&", "amp", "copy", "not", "in", "semi", "fjlig", "nGt", "#", "x", "38", "0", "150", ";", ";", "=", "é", "\xe9", "\xf0\x9f", "\x00",
		" ", "\n", ",", ".", "5;", "url", "URL=", "'", "noindex", "NONE", "module", "text/javascript",
	), 8)
	rapid.Check(t, func(t *rapid.T) {
		page := strings.ReplaceAll(`<title>§</title><a href="§"><img alt="§"></a><meta http-equiv=Refresh content="§">
			<meta content="0; §" http-equiv=refresh><meta name=ROBOTS content="§"><script type="§">`, "§", value.Draw(t, "value"))
		skimmed, want := holdToParser(t, []byte(page), anyOf(utf8Page, "text/html").Draw(t, "type"))
		holdTextsToParser(t, skimmed, want)
	})
}

// nested draws up to four pieces, in which {kind} stands for more pieces of that kind.
func nested(t *rapid.T, grammar map[string][]string, kind string, depth int) string {
	var out string
	for range rapid.IntRange(0, min(depth, 4)).Draw(t, "pieces") {
		piece := rapid.SampledFrom(grammar[kind]).Draw(t, kind)
		if before, rest, found := strings.Cut(piece, "{"); found {
			inner, after, _ := strings.Cut(rest, "}")
			piece = before + nested(t, grammar, inner, depth-1) + after
		}
		out += piece
	}
	return out
}

func TestForeignContentAndTemplates(t *testing.T) {
	shared := []string{"<a href=§>x</a>", "<![CDATA[ > <a href=§></a> ]]>", "<base href=§ />", "<style><a href=§></a></style>", "<title>§</title>"}
	grammar := map[string][]string{
		"html": append([]string{
			"<svg>{svg}</svg>", "<SVG viewBox='0 0 1 1'>{svg}</svg>", "<math>{math}</math>", "<div>{html}</div>", "<svg/>", "<br>",
			"<button><svg>{svg}</button>", "<svg><g>{svg}<span>left open</span>", "<svg>{svg}<font size=1></font>",
			"<script/><a href=§></script>", "<link rel=canonical href=§>", "<meta name=robots content=noindex>",
		}, shared...),
		"svg": append([]string{
			"<g>{svg}</g>", "<svg>{svg}</svg>", "<foreignObject>{html}</foreignobject>", "<desc>{html}</desc>", "<mi>{svg}</mi>", "<font/>",
			"<path d=M0/>", "</path>", "<title/>", "<style/>", "<script href='§'/>", "<a xlink:href=§ />", "<iframe src='§'/>", "<template/>",
		}, shared[:4]...),
		"math": append([]string{
			"<mrow>{math}</mrow>", "<mi>{html}</mi>", "<mo><mglyph>{math}</mglyph></mo>",
			"<annotation-xml encoding=Text/HTML>{html}</annotation-xml>",
			"<annotation-xml><svg>{svg}</svg></annotation-xml>", "<annotation-xml>{math}</annotation-xml>", "<desc>{math}</desc>", "<style/>",
		}, shared...),
	}
	grammar["page"] = append([]string{"<template>{page}</template>", "<template>{page}</template>"}, grammar["html"]...)
	rapid.Check(t, func(t *rapid.T) {
		holdToParser(t, numbered(nested(t, grammar, "page", 5)), utf8Page)
	})
}

func render(tree *html.Node) string {
	var page strings.Builder
	if err := html.Render(&page, tree); err != nil {
		return ""
	}
	return page.String()
}

func TestFramesets(t *testing.T) {
	head := joined(anyOf(" \n", "<html>", "<head>", "<title>t</title>", "<script>x</script>", "<noscript></noscript>"), 3)
	before := joined(anyOf("</head>", "x", "<!-- x -->", "<div>", "<body>", "<br>", "<input type=hidden>", "<input>", "<frame src=§>"), 2)
	after := joined(anyOf(
		"<frameset>", "</frameset>", "<frame src=§>", "<frame src=§>", "<a href=§>", "<noframes><a href=§><frame src=§></noframes>", "<body>", "x",
	), 8)
	rapid.Check(t, func(t *rapid.T) {
		page := head.Draw(t, "head") + before.Draw(t, "before") + "<frameset>" + after.Draw(t, "after")
		holdToParser(t, numbered(page), utf8Page)
	})
}

func TestEncodings(t *testing.T) {
	label := anyOf("utf-8", "latin1", "koi8-r", "shift_jis", "euc-jp", "iso-2022-jp", "gb18030", "big5", "euc-kr", "utf-16le", "utf-16be")
	text := joined(anyOf("a", " ", "é", "ж", "表", "ソ", "下", "功", "한", "😀", "&amp;"), 6)
	head := joined(anyOf(
		"<meta charset=§>", `<meta http-equiv=content-type content="text/html; charset=§">`, "<meta content=charset=big5>", "<meta charset=unknown>",

		"<meta name=x content=y>", "<!-- <meta charset=big5> -->", "<noscript><meta charset=big5></noscript>", "<script><meta charset=big5></script>",
		"\uFEFF", strings.Repeat(" ", 500),
	), 4)
	rapid.Check(t, func(t *rapid.T) {
		label := label.Draw(t, "label")
		enc, _ := charset.Lookup(label)
		page, err := enc.NewEncoder().String(strings.ReplaceAll(head.Draw(t, "head"), "§", label) +
			strings.ReplaceAll(`<title>§</title><p title="§"><a href="§">§</a><a href=/§><img alt=§></a>`, "§", text.Draw(t, "text")))
		if err != nil {
			t.Fatal(err)
		}
		skimmed, want := holdToParser(t, []byte(page), anyOf("text/html", "text/html; charset="+label).Draw(t, "type"))
		if _, name, _ := charset.DetermineEncoding([]byte(page), "text/html"); name == label {
			holdTextsToParser(t, skimmed, want)
		}
	})
}

func TestManuals(t *testing.T) {
	for name := range manuals {
		t.Run(name, func(t *testing.T) {
			for _, body := range readManual(t, name, *sample) {
				page, want := holdToParser(t, body, "text/html")
				holdTextsToParser(t, page, want)
			}
		})
	}
}

var sample = flag.Int("sample", 25, "check every nth page of the manuals")

// In broken markup, only a tree can tell where one of these elements ends, or
// what it takes the place of. The skimmer then goes by the likelier reading.
var needsTree = regexp.MustCompile(`(?i)<(svg|math|template|frameset)`)

func FuzzSkim(f *testing.F) {
	for _, c := range linkCases {
		f.Add([]byte(c.page))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, contentType := range []string{"text/html", "application/xhtml+xml"} {
			page := new(links.Skimmer).Skim(body, contentType)
			for _, link := range page.Links {
				page.AppendText(nil, link)
			}
		}
		if needsTree.Match(body) {
			tree, err := parse(body, utf8Page)
			if err != nil {
				t.Skip(err)
			}
			body = []byte(render(tree)) // repaired
		}
		if parserFaults.Match(body) {
			t.Skip("html.Parse is not to be trusted here")
		}
		holdToParser(t, body, utf8Page)
	})
}
