package settings

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v4"
)

const maxFileSize = 8 << 20

// load reads a settings file into parsed values by key. It checks all of them,
// not only those that this command uses.
func load(path string) (map[string]reflect.Value, error) {
	if path == "" {
		return nil, nil
	}
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		defer file.Close()
	}
	values, err := parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return values, nil
}

func parse(file io.Reader) (map[string]reflect.Value, error) {
	root, err := document(file)
	if err != nil {
		return nil, err
	}
	flags := map[string]*kong.Flag{}
	for _, flag := range kong.Must(&every{}, kong.NoDefaultHelp()).Model.Flags {
		flags[keyOf(flag)] = flag
	}
	values := map[string]reflect.Value{}
	err = eachEntry(root, func(key string, node *yaml.Node) error {
		flag := flags[strings.ReplaceAll(strings.ToLower(key), "-", "_")]
		if flag == nil {
			return errors.New("unknown key; the settings are the flags of `mapstage map` and `mapstage worker` under a \"settings\" heading in --help")
		}
		if isNull(node) {
			return nil
		}
		if values[keyOf(flag)].IsValid() {
			return errors.New("already set above, in another spelling")
		}
		values[keyOf(flag)] = flag.Target
		return setFromNode(flag, node)
	})
	return values, err
}

// document returns the root of the file's one YAML document.
func document(file io.Reader) (*yaml.Node, error) {
	limited := &io.LimitedReader{R: file, N: maxFileSize + 1}
	decoder := yaml.NewDecoder(limited)
	root := &yaml.Node{}
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case limited.N == 0:
			return nil, fmt.Errorf("a settings file is at most %d MiB", maxFileSize>>20)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%w (usual causes: a tab or a non-breaking space in place of spaces, a pasted ``` fence, a value that needs quotes)", err)
		case isNull(doc.Content[0]):
		case !isNull(root):
			return nil, fmt.Errorf("line %d: a second YAML document; remove the \"---\" before it", doc.Content[0].Line)
		default:
			root = doc.Content[0]
		}
	}
}

func setFromNode(flag *kong.Flag, node *yaml.Node) error {
	if hosts, ok := reflect.TypeAssert[*hostList](flag.Target.Addr()); ok {
		return hosts.read(node)
	}
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode && flag.IsSlice() {
		items = node.Content
	}
	texts := make([]string, len(items))
	for i, item := range items {
		var err error
		if texts[i], err = scalar(item); err != nil {
			return err
		}
	}
	return set(flag, texts...)
}

// entryError says at which line and key a file is wrong.
type entryError struct {
	line int
	key  string
	err  error
}

func (e *entryError) Error() string { return fmt.Sprintf("line %d: %s: %v", e.line, e.key, e.err) }

// eachEntry walks a mapping, and adds the line and the key to visit's error.
func eachEntry(mapping *yaml.Node, visit func(key string, value *yaml.Node) error) error {
	if isNull(mapping) {
		return nil
	}
	if mapping.Kind != yaml.MappingNode {
		return fmt.Errorf("want \"key: value\" at line %d, with a space after the colon", mapping.Line)
	}
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		folded := strings.ToLower(key.Value)
		if first := lines[folded]; first != 0 {
			return &entryError{key.Line, key.Value, fmt.Errorf("already set at line %d", first)}
		}
		lines[folded] = key.Line
		err := visit(key.Value, unalias(value))
		if inner, ok := errors.AsType[*entryError](err); ok {
			return &entryError{inner.line, key.Value + ": " + inner.key, inner.err}
		} else if err != nil {
			return &entryError{key.Line, key.Value, err}
		}
	}
	return nil
}

func scalar(node *yaml.Node) (string, error) {
	if node = unalias(node); node.Kind != yaml.ScalarNode {
		return "", errors.New("want a single value, in quotes if it holds a colon or a bracket")
	}
	return strings.TrimSpace(node.Value), nil
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.IsZero() || node.ShortTag() == "!!null" }
