package sitelist

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	tests := []struct{ name, text, want string }{
		{"plain", "a.test\nhttps://b.test/x\n", "1:a.test 2:https://b.test/x"},
		{"line ends, blanks and comments", "# sites\r\n\r\n a.test\u00a0\r\rb.test:8080/x", "3:a.test 5:b.test:8080/x"},
		{"requests among URLs", "{\"url\":\"a.test\",\"limit\":1}\nb.test", `1:{"url":"a.test","limit":1} 2:b.test`},
		{"addresses", "localhost:1\n10.0.0.1\n[::1]:80\nmünchen.example\nhttp://intranet", "1:localhost:1 2:10.0.0.1 3:[::1]:80 4:münchen.example 5:http://intranet"},
		{"separators inside URLs", "https://a.test/x,y\nhttps://b.test/p;q=1\nc.test", "1:https://a.test/x,y 2:https://b.test/p;q=1 3:c.test"},
		{"one URL with a comma", "https://a.test/x,y", "1:https://a.test/x,y"},
		{"a URL in a query", "a.test/?to=http://b.test", "1:a.test/?to=http://b.test"},
		{"one column", "Sites to map\n\nWebsite\n\"https://a.test/x,y\"\nhttps://b.test/x,y", "4:https://a.test/x,y 5:https://b.test/x,y"},
		{"commas", "url,name\nhttps://a.test/x,Acme\n\"https://b.test/x,y\",\"B, Inc.\"\n,\n", "2:https://a.test/x 3:https://b.test/x,y"},
		{"semicolons below a title", "sep=;\nClients, 2027;;\n;;\nName;Mail;Site URL\nA;x@a.test;a.test\nB 1,5;y@b.test;b.test", "5:a.test 6:b.test"},
		{"tabs with empty cells", "Note\tURL\n\ta.test\n5\" disks\tb.test", "2:a.test 3:b.test"},
		{"a cell of two lines", "url,note\na.test,\"one\ntwo\"\nb.test,", "2:a.test 4:b.test"},
		{"unusual headings", "Kunde;Netzauftritt\nA;a.test\nB;b.test", "2:a.test 3:b.test"},
		{"a name that looks like a site", "Site,URL\nBooking.com,https://a.test/\nAcme,b.test", "2:https://a.test/ 3:b.test"},
		{"no header", "https://a.test/,A\nhttps://b.test/docs,B", "1:https://a.test/ 2:https://b.test/docs"},
		{"no header, quoted", "\"A\", \"a.test\"\n\"B\", \"b.test\"", "1:a.test 2:b.test"},
		{"pasted from Markdown", "```csv\nname,url\n// clients\nA,a.test\n```", "4:a.test"},
		{"a header alone", "url,name\n", ""},
		{"empty", "", ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			entries, err := Parse(test.text)
			var got []string
			for _, entry := range entries {
				got = append(got, fmt.Sprint(entry.Line, ":", entry.Text))
			}
			if err != nil || strings.Join(got, " ") != test.want {
				t.Errorf("got %q, %v; want %s", got, err, test.want)
			}
		})
	}
}

func TestParseNamesTheBadLine(t *testing.T) {
	tests := []struct{ name, text, want string }{
		{"a bad first line is no header", "not a url\na.test", "line 1: not a URL"},
		{"a word", "a.test\n\nTotal", "line 3: not a URL"},
		{"bad just below the header", "url,name\nhtp:/a,A\nb.test,B", "line 2: no URL in column 1"},
		{"a bad first row is no header", "htp:/a,A\nb.test,B", "line 1: no URL in column 1"},
		{"an empty cell", "name,url\nA,a.test\nB,", "line 3: no URL in column 2"},
		{"no site at all", "url\nnothing", "line 2: not a URL"},
		{"two sites in a plain list", "a.test\nb.test, c.test", "line 2: not a URL"},
		{"sites side by side", "a.test, b.test", "line 1: columns 1 and 2 both hold a site"},
		{"column or URL", "https://a.test/x,1\nhttps://b.test/y,2", "line 1: ',' may be part of the URL"},
		{"an unquoted comma", "url,name\nhttps://a.test/x,y,A", "line 2: more columns than the header"},
		{"an unclosed quote", "url,name\na.test,\"A\nb.test,B\n", "line 2: extraneous or missing \""},
		{"another encoding", "https://a.test/caf\ufffd", "line 1: not UTF-8"},
		{"an array", "[\n{\"url\": \"a.test\"}\n]", "line 1: a JSON array"},
		{"a workbook", "PK\x03\x04\x14\x00", "not a text file"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if entries, err := Parse(test.text); err == nil || !strings.HasPrefix(err.Error(), test.want) {
				t.Errorf("got %v, %v; want the error %s", entries, err, test.want)
			}
		})
	}
}
