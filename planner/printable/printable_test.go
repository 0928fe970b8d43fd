package printable_test

import (
	"fmt"
	"testing"

	"github.com/mapstage/mapstage/planner/printable"
)

func ExampleText() {
	fmt.Println(printable.Text("Café\x1b[2J\n"))
	// Output: Café\x1b[2J\n
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		`plain "日本語" \ �`: `plain "日本語" \ �`,
		"a\rb\tc\x7f":     `a\rb\tc\x7f`,
		"\u009b31m":       `\u009b31m`,
		"\x9b31m":         `\x9b31m`,
		"a\u202eb\u2028c": `a\u202eb\u2028c`,
	} {
		if got := printable.Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func ExampleCount() {
	fmt.Println(printable.Count(0, "URL"), printable.Count(1, "URL"), printable.Count(1000, "URL"))
	// Output: 0 URLs 1 URL 1,000 URLs
}
