package settings

import (
	"errors"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// WithoutSecrets rewords the errors in which kong repeats a word of the command
// line. That word may be a key, or the rest of a header that lacks its quotes.
func WithoutSecrets(err error) error {
	parsing, ok := errors.AsType[*kong.ParseError](err)
	if !ok {
		return err
	}
	text := err.Error()
	wantsCommand := parsing.Context.Selected() == nil && len(parsing.Context.Model.Children) > 0
	switch flag, _, _ := strings.Cut(text, ":"); {
	case strings.HasPrefix(text, "unexpected argument") && !wantsCommand:
		return errors.New("too many arguments: put quotes around a value with spaces, and join true or false to its flag with =")
	case strings.Contains(text, "; perhaps try "):
		return fmt.Errorf("%s needs a value; join one that starts with - to it, as in %[1]s=-value", flag)
	}
	return err
}
