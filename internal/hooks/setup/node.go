package setup

import (
	"slices"
	"strconv"

	"github.com/tailscale/hujson"
)

// node is one value in a document. The zero node stands for a value that is
// absent, and reading from it finds nothing, so lookups can be chained.
type node struct {
	name   string // as a member of an object
	value  hujson.ValueTrimmed
	offset int
	layout
}

func (n node) present() bool { return n.value != nil }

// text returns the value of a string, or the spelling of another scalar.
func (n node) text() string {
	literal, _ := n.value.(hujson.Literal)
	return literal.String()
}

func (n node) children() []node {
	var children []node
	for _, it := range itemsOf(n.value) {
		children = append(children, n.child(it))
	}
	return children
}

func (n node) child(it item) node {
	return node{name: it.name(), value: it.Value.Value, offset: it.Value.StartOffset, layout: n.of(it)}
}

// index finds the last member of that name, which is the one that parsers keep.
func (n node) index(name string) int {
	for i, it := range slices.Backward(itemsOf(n.value)) {
		if it.name() == name {
			return i
		}
	}
	return -1
}

func (n node) member(name string) node {
	if i := n.index(name); i >= 0 {
		return n.children()[i]
	}
	return node{}
}

// ensure returns the named member of an object, adding empty if there is none.
// It fails if the member is not of empty's kind.
func (n node) ensure(name string, empty hujson.ValueTrimmed) (node, error) {
	m := n.member(name)
	switch {
	case !m.present():
		return n.add(name, empty), nil
	case m.value.Kind() != empty.Kind():
		return node{}, &shapeError{name: strconv.Quote(name), want: empty.Kind(), offset: m.offset}
	}
	return m, nil
}

// setString sets a member of an object. An equal value keeps its spelling.
func (n node) setString(name, s string) {
	switch i := n.index(name); {
	case i < 0:
		n.add(name, hujson.String(s))
	case n.member(name).text() != s:
		n.value.(*hujson.Object).Members[i].Value.Value = hujson.String(s)
	}
}

// texts returns the text of each element of an array.
func (n node) texts() []string {
	var texts []string
	for _, element := range n.children() {
		texts = append(texts, element.text())
	}
	return texts
}

// setStrings sets a member of an object to a list on one line. An equal list keeps its spelling.
func (n node) setStrings(name string, texts []string) {
	list := node{value: &hujson.Array{}, layout: layout{inline: true}}
	for _, s := range texts {
		list.push(hujson.String(s))
	}
	switch i := n.index(name); {
	case i < 0:
		n.add(name, list.value)
	case !slices.Equal(n.member(name).texts(), texts):
		n.value.(*hujson.Object).Members[i].Value.Value = list.value
	}
}

// add appends a member to an object and returns it.
func (n node) add(name string, v hujson.ValueTrimmed) node {
	return n.append(item{
		Name:  hujson.Value{Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: v},
	})
}

// push appends an element to an array and returns it.
func (n node) push(v hujson.ValueTrimmed) node {
	return n.append(item{Value: hujson.Value{Value: v}})
}

// remove deletes the named member, and reports whether there was one.
func (n node) remove(name string) bool {
	return n.removeFunc(func(m node) bool { return m.name == name })
}

// removeFunc deletes the children that match, and reports whether any did.
func (n node) removeFunc(match func(node) bool) (removed bool) {
	for i, child := range slices.Backward(n.children()) {
		if match(child) {
			n.removeAt(i)
			removed = true
		}
	}
	return removed
}

// prune lets shrink take things out of the named member, and deletes the member
// if that left it vacant. It reports whether it did delete it.
func (n node) prune(name string, shrink func(node) bool) bool {
	m := n.member(name)
	if !shrink(m) || !m.isEmpty() {
		return false
	}
	n.removeAt(n.index(name))
	return true
}

// isEmpty reports whether an object or array holds nothing, not even a comment.
func (n node) isEmpty() bool {
	return len(itemsOf(n.value)) == 0 && isBlank(closingOf(n.value))
}
