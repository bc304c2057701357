package workcopy

import (
	"bytes"
	"path/filepath"
	"strings"
)

// A rewriter replaces the path of one tree by that of the other, where it stands as a whole path.
type rewriter struct {
	from, to string
}

func (p Paths) forwards() rewriter { return rewriter{p.Top, p.CopyTop} }

// backwards covers the mirrored folders too, since a tool may have made ../lib absolute. The innermost comes first.
func (p Paths) backwards() (all []rewriter) {
	for r := (rewriter{p.CopyTop, p.Top}); len(all) <= mirroredLevels && r.to != "/"; {
		all = append(all, r)
		r = rewriter{filepath.Dir(r.from), filepath.Dir(r.to)}
	}
	return all
}

// Translate puts the copy's path in place of the checkout's in a text, such as a command, where it is a whole path.
func (c *Copy) Translate(text string) string {
	translated, _ := c.layout().forwards().text([]byte(text))
	return string(translated)
}

// TranslateBack is the reverse of Translate.
func (c *Copy) TranslateBack(text string) string {
	return string(c.layout().textInCheckout([]byte(text)))
}

// textInCheckout turns the paths in a file of the copy back.
func (p Paths) textInCheckout(data []byte) []byte {
	for _, r := range p.backwards() {
		data, _ = r.text(data)
	}
	return data
}

// targetInCheckout turns a link of the copy back.
func (p Paths) targetInCheckout(target string) string {
	for _, r := range p.backwards() {
		target = r.target(target)
	}
	return target
}

// target rewrites a link's target.
func (r rewriter) target(target string) string {
	if within(r.from, target) {
		return r.to + target[len(r.from):]
	}
	return target
}

// text rewrites a file's content, unless it is binary. It never changes data itself.
func (r rewriter) text(data []byte) (result []byte, changed bool) {
	from := []byte(r.from)
	if !bytes.Contains(data, from) || bytes.IndexByte(data, 0) >= 0 {
		return data, false
	}
	done := 0 // result has data up to here
	for next := 0; ; {
		i := bytes.Index(data[next:], from)
		if i < 0 {
			break
		}
		start := next + i
		next = start + len(from)
		if startsPath(data[:start]) && endsName(data[next:]) && !isClosingTag(data[:start], data[next:]) {
			result = append(append(result, data[done:start]...), r.to...)
			done = next
		}
	}
	if done == 0 {
		return data, false
	}
	return append(result, data[done:]...), true
}

func isNameByte(c byte) bool {
	return isLetter(c) || '0' <= c && c <= '9' || c >= 0x80 || strings.IndexByte("._-+@", c) >= 0
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// startsPath reports whether a slash after this text begins an absolute path, and does not continue something.
func startsPath(before []byte) bool {
	start := len(before)
	for start > 0 && isNameByte(before[start-1]) {
		start--
	}
	word := string(before[start:])
	rest := before[:start]
	switch {
	case word == "" && bytes.HasSuffix(rest, []byte("://")):
		return true
	case len(rest) > 0 && strings.IndexByte("/)}*~", rest[len(rest)-1]) >= 0: // as in a//b, $(DIR)/b and ~/b
		return false
	case word == "n" || word == "t": // an escape in a string
		return bytes.HasSuffix(rest, []byte(`\`))
	}
	return word == "" || word[0] == '-' // as in -I/path and ${DIR:-/path}
}

// endsName reports whether this text leaves the name before it whole. A full stop does.
func endsName(after []byte) bool {
	after = bytes.TrimPrefix(after, []byte("."))
	return len(after) == 0 || !isNameByte(after[0])
}

func isClosingTag(before, after []byte) bool {
	return bytes.HasSuffix(before, []byte("<")) && bytes.HasPrefix(after, []byte(">"))
}
