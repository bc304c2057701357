package setup

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// space is what JSON skips, apart from comments.
const space = " \t\r\n"

// item is a member of an object, or an element of an array, which has no Name.
// hujson writes a comma after the last item if its Value.AfterExtra is not nil.
type item hujson.ObjectMember

func (it *item) name() string {
	literal, _ := it.Name.Value.(hujson.Literal)
	return literal.String()
}

// lead is the space and comments before the item.
func (it *item) lead() *hujson.Extra {
	if it.Name.Value != nil {
		return &it.Name.BeforeExtra
	}
	return &it.Value.BeforeExtra
}

func itemsOf(v hujson.ValueTrimmed) []item {
	var items []item
	switch v := v.(type) {
	case *hujson.Object:
		for _, m := range v.Members {
			items = append(items, item(m))
		}
	case *hujson.Array:
		for _, e := range v.Elements {
			items = append(items, item{Value: e})
		}
	}
	return items
}

// closingOf returns the space and comments before the closing bracket.
func closingOf(v hujson.ValueTrimmed) string {
	switch v := v.(type) {
	case *hujson.Object:
		return string(v.AfterExtra)
	case *hujson.Array:
		return string(v.AfterExtra)
	}
	return ""
}

// fill replaces everything between the brackets of v.
func fill(v hujson.ValueTrimmed, items []item, closing string) {
	switch v := v.(type) {
	case *hujson.Object:
		*v = hujson.Object{AfterExtra: hujson.Extra(closing)}
		for _, it := range items {
			v.Members = append(v.Members, hujson.ObjectMember(it))
		}
	case *hujson.Array:
		*v = hujson.Array{AfterExtra: hujson.Extra(closing)}
		for _, it := range items {
			v.Elements = append(v.Elements, it.Value)
		}
	}
}

// layout is how the text around a value is set out.
type layout struct {
	newline, step string
	indent        string // of the value's line
	inline        bool   // the value shares that line with what comes before it
}

// of returns the layout of an item inside a value that has layout l.
func (l layout) of(it item) layout {
	lead := string(*it.lead())
	i := strings.LastIndexByte(lead, '\n')
	l.inline = i < 0
	if !l.inline {
		line := lead[i+1:]
		l.indent = line[:len(line)-len(strings.TrimLeft(line, space))]
	}
	return l
}

// append puts it last in n, set out like the item before it. Comments at the
// end of n stay on their lines, in front of it.
func (n node) append(it item) node {
	items := itemsOf(n.value)
	comments, closing := splitClosing(closingOf(n.value))
	at := n.layout
	if len(items) > 0 {
		last := items[len(items)-1]
		at = n.of(last)
		if last.Value.AfterExtra != nil {
			it.Value.AfterExtra = hujson.Extra{}
		}
	} else {
		at.indent += n.step
		if !at.inline && !strings.Contains(closing, "\n") {
			closing = n.newline + n.indent
		}
	}

	lead := comments
	switch {
	case !at.inline || hasLineComment(comments):
		lead += n.newline + at.indent
	case len(items) > 0:
		lead += " "
	}
	*it.lead() = hujson.Extra(lead)
	fill(n.value, append(items, it), closing)
	return n.child(it)
}

// removeAt deletes item i of n and the line break that led to it. Comments
// around it stay.
func (n node) removeAt(i int) {
	items := itemsOf(n.value)
	closing := closingOf(n.value)
	gone := items[i]
	items = slices.Delete(items, i, i+1)
	lead := string(*gone.lead())
	trail := string(gone.Value.AfterExtra)

	if i < len(items) {
		next := items[i].lead()
		*next = hujson.Extra(closeGap(lead, trail+string(*next)))
		fill(n.value, items, closing)
		return
	}

	closing = closeGap(lead, trail+closing)
	if len(items) > 0 {
		// The new last item has a trailing comma only if the old one had.
		after := &items[len(items)-1].Value.AfterExtra
		if gone.Value.AfterExtra == nil {
			closing = string(*after) + closing
			*after = nil
		} else if *after == nil {
			*after = hujson.Extra{}
		}
	} else if isBlank(closing) {
		closing = ""
	}
	fill(n.value, items, closing)
}

// splitClosing cuts the text before a closing bracket at the end of the last
// line that is in use.
func splitClosing(s string) (comments, rest string) {
	end := len(strings.TrimRight(s, space))
	if i := strings.IndexAny(s[end:], "\r\n"); i >= 0 {
		end += i
	}
	return s[:end], s[end:]
}

// closeGap joins the text before a deleted item to the text after it.
func closeGap(before, after string) string {
	endsLine := strings.IndexAny(strings.TrimLeft(after, " \t"), "\r\n") == 0
	if hasLineComment(before) && !endsLine {
		return before + after // the comment still needs its line end
	}
	end := len(strings.TrimRight(before, space))
	if i := strings.LastIndexByte(before[end:], '\n'); i >= 0 {
		return strings.TrimSuffix(before[:end+i], "\r") + after
	}
	return before[:end] + after
}

func hasLineComment(s string) bool { return strings.Contains(s, "//") }

func isBlank(s string) bool { return strings.Trim(s, space) == "" }
