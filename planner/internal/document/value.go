package document

import (
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Value is the text of one valid JSON value, or "" for a value that is absent.
// What its methods return shares its memory, so a row is read without copying.
type Value string

// Given reports whether the value is there and is not null.
func (v Value) Given() bool { return v != "" && v != "null" }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v != "" && v[0] == '{' }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return len(v) >= 2 && v[0] == '"' }

// Members gives the names and values of an object, or the elements of an array with no names.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v == "" || v[0] != '{' && v[0] != '[' {
			return
		}
		for value, rest := cutValue(v[1:]); value != ""; value, rest = cutValue(rest) {
			name := ""
			if v.IsObject() {
				name = value.Text()
				value, rest = cutValue(rest)
			}
			if !yield(name, value) {
				return
			}
		}
	}
}

// cutValue cuts the next name or value off the inside of an object or array, or
// "" at its end. The Decoder has checked the syntax, and a library's tokenizer,
// which checks it again, takes most of the time of a report.
func cutValue(text Value) (value, rest Value) {
	for text != "" && isSeparator(text[0]) {
		text = text[1:]
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			if i = closingQuote(string(text), i); depth == 0 {
				return text[:i+1], text[i+1:]
			}
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == '}' || c == ']' || isSeparator(c)):
			return text[:i], text[i:]
		case c == '}' || c == ']':
			depth--
		}
	}
	return text, ""
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

// closingQuote returns the end of the string that opens at i: the next quote
// after an even number of backslashes.
func closingQuote(text string, i int) int {
	for {
		step := strings.IndexByte(text[i+1:], '"')
		if step < 0 {
			return len(text) - 1
		}
		i += 1 + step
		backslashes := 0
		for text[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
	}
}

// Member looks a name up in an object, ignoring case.
func (v Value) Member(name string) Value {
	for key, value := range v.Members() {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// Text returns what a string holds, and "" for any other value.
func (v Value) Text() string {
	switch {
	case !v.IsString():
		return ""
	case strings.Contains(string(v), `\`):
		text, _ := jsontext.AppendUnquote(make([]byte, 0, 64), string(v)) // it replaces half a surrogate pair, and goes on
		return string(text)
	}
	return string(v[1 : len(v)-1])
}

// Display returns what a string holds, "" for null, and any other value as it is written.
func (v Value) Display() string {
	if v.IsString() || !v.Given() {
		return v.Text()
	}
	return string(v)
}

// Int returns the whole part of a number, which may stand in quotes.
func (v Value) Int() (n int, ok bool) {
	number, err := strconv.ParseFloat(v.Display(), 64)
	if err != nil || !(number >= -1<<53 && number <= 1<<53) {
		return 0, false
	}
	return int(number), true
}

// True reports whether the value is true or 1, which may stand in quotes.
func (v Value) True() bool { return strings.EqualFold(v.Display(), "true") || v.Display() == "1" }
