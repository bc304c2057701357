package setup

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/tailscale/hujson"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
)

// document is a settings file as a syntax tree that holds every byte of it,
// comments and trailing commas included.
type document struct {
	path     string
	source   string // as it was read, decoded
	encoding text.Encoding
	tree     hujson.Value
}

// readSettings reads a file that holds a JSON object. A missing or blank file
// reads as an empty one.
func readSettings(path string) (file, *document, error) {
	f, err := readFile(path)
	if err != nil {
		return f, nil, err
	}
	d, err := parseDocument(path, f.data)
	return f, d, err
}

func parseDocument(path string, data []byte) (d *document, err error) {
	d = &document{path: path}
	d.source, d.encoding, err = text.Decode(data)
	if err != nil {
		return nil, d.refuse(err)
	}
	source := d.source
	if isBlank(source) {
		source = "{}" + d.newline()
	}
	d.tree, err = hujson.Parse([]byte(source))
	if err != nil {
		return nil, d.refuse(err)
	}
	if d.tree.Value.Kind() != '{' {
		return nil, d.refuse(&shapeError{name: "the whole file", want: '{', offset: d.tree.StartOffset})
	}
	return d, nil
}

// root returns the top object, set to lay out new members as the old ones are.
func (d *document) root() node {
	root := node{value: d.tree.Value, layout: layout{newline: d.newline(), step: "  "}}
	if members := root.children(); len(members) > 0 {
		root.step = cmp.Or(members[0].indent, root.step)
	}
	return root
}

func (d *document) newline() string {
	if strings.Contains(d.source, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// clone goes through text, because hujson's Clone loses trailing commas.
func (d *document) clone() *document {
	c := *d
	c.tree, _ = hujson.Parse(d.tree.Pack()) // our edits keep the tree valid
	return &c
}

func (d *document) String() string { return string(d.tree.Pack()) }

// diff compares the text that was read with next, escaped for a terminal.
func (d *document) diff(next string) string {
	return text.EscapeLines(udiff.Unified(d.path, d.path, d.source, next))
}

// refuse explains why the file cannot be edited.
func (d *document) refuse(err error) error {
	cause := strings.TrimPrefix(err.Error(), "hujson: ")
	if shape, ok := errors.AsType[*shapeError](err); ok {
		cause = fmt.Sprintf("line %d: %s", 1+strings.Count(d.source[:shape.offset], "\n"), cause)
	}
	return fault.New(fault.BadConfig, "cannot use %s: %s", d.path, text.Line(cause, 200)).
		WithHint("correct the JSON there and try again; nothing was changed")
}

// shapeError is valid JSON of the wrong type.
type shapeError struct {
	name   string
	want   hujson.Kind
	offset int
}

func (e *shapeError) Error() string {
	if e.want == '[' {
		return e.name + " must be a list, [...]"
	}
	return e.name + " must be an object, {...}"
}
