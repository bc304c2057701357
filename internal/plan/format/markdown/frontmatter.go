package markdown

import "strings"

// Frontmatter is a block of metadata between two lines of dashes.
type Frontmatter struct {
	Block
	Number int // of the opening line
}

// Lines scans the metadata.
func (f *Frontmatter) Lines() []Line { return Scan(f.Inner, f.start, f.Number+1) }

// Split scans a whole file. Its frontmatter, if any, opens the file or sits
// directly under the title, between dashes or in a yaml fence.
func Split(src string) (*Frontmatter, []Line) {
	front, before, c := findFrontmatter(src)
	if front == nil {
		return nil, Scan(src, 0, 1)
	}
	return front, append(Scan(before, 0, 1), Scan(src[c.rest:], c.rest, c.number+1)...)
}

// FindFrontmatter is Split without the cost of scanning the body.
func FindFrontmatter(src string) *Frontmatter {
	front, _, _ := findFrontmatter(src)
	return front
}

// findFrontmatter also returns the text before the frontmatter, and a cursor on its last line.
func findFrontmatter(src string) (front *Frontmatter, before string, c cursor) {
	titled := false
	for c = (cursor{src: src}); c.next(); {
		line := Trim(c.line)
		before = src[:c.start]
		front = &Frontmatter{Number: c.number}
		switch {
		case line == "" || strings.HasPrefix(line, "<!--") && strings.HasSuffix(line, "-->"):
		case strings.HasPrefix(line, "# ") && !titled:
			titled = true
		case isDashes(line):
			front.readDashed(&c)
			if titled && !front.opensWithField() {
				return nil, "", c // a horizontal rule
			}
			return front, before, c
		case fenceMark(line) != "":
			b := scanBlock(&c, line, 0)
			if b.Info != "yaml" && b.Info != "yml" {
				return nil, "", c
			}
			front.Block = *b
			front.dropDashes()
			return front, before, c
		default:
			return nil, "", c
		}
	}
	return nil, "", c
}

// readDashed reads from the line after the opening dashes to the closing ones.
func (f *Frontmatter) readDashed(c *cursor) {
	start := c.rest
	end := len(c.src)
	for !f.Closed && c.next() {
		if line := TrimRight(c.line); isDashes(line) || line == "..." {
			f.Closed = true
			end = c.start
		}
	}
	f.Inner = c.src[start:end]
	f.start = start
}

// dropDashes narrows a fence to the dashed block inside it.
func (f *Frontmatter) dropDashes() {
	c := cursor{src: f.Inner}
	if !c.next() || !isDashes(strings.TrimSpace(c.line)) {
		return
	}
	inner := Frontmatter{}
	inner.readDashed(&c)
	f.Inner = inner.Inner
	f.start += inner.start
	f.Number++
}

// opensWithField reports whether the first line reads as YAML: a lower-case key, or a comment.
func (f *Frontmatter) opensWithField() bool {
	c := cursor{src: f.Inner}
	if !c.next() {
		return false
	}
	field, ok := ReadField(c.line)
	isKey := ok && strings.HasPrefix(strings.ReplaceAll(c.line, "_", "-"), field.Key+":")
	return isKey || strings.HasPrefix(c.line, "# ")
}

func isDashes(line string) bool { return len(line) >= 3 && strings.Trim(line, "-") == "" }
