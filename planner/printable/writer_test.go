package printable_test

import (
	"strings"
	"testing"

	"github.com/mapstage/mapstage/planner/printable"
)

func TestWriterSeesCharactersThatWritesDivide(t *testing.T) {
	var screen strings.Builder
	w := printable.Writer(&screen)
	for _, b := range []byte("caf\u00e9\t\u009b2J \x7f \u202e \x9b\n") {
		if _, err := w.Write([]byte{b}); err != nil {
			t.Fatal(err)
		}
	}
	if want := "caf\u00e9\t\ufffd2J \ufffd \ufffd \ufffd\n"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}
