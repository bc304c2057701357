// Package markdown is the line scanner under both plan formats. It reads
// Markdown as people type it, and keeps the byte position of everything.
package markdown

import (
	"strings"
	"unicode"

	"planwatchd/internal/base/text"
)

// Line is one line that is not blank, or one whole fenced block or comment.
type Line struct {
	Item
	Text       string // without the line ending; a block's opening line
	Number     int    // from 1
	Start      int    // of Text, in the source
	AfterBlank bool
	Block      *Block // nil for an ordinary line
}

// Block is a code fence or an HTML comment.
type Block struct {
	Comment bool
	Closed  bool
	Info    string // a fence's language, in lower case
	Inner   string // the lines between the delimiters
	start   int    // of Inner
	end     int    // of the last line's text
	closer  string
}

// Span covers the line's own text.
func (l *Line) Span() text.Span { return text.Span{Start: l.Start, End: l.Start + len(l.Text)} }

// End is where the text of the line, or of a block's last line, ends.
func (l *Line) End() int {
	if l.Block != nil {
		return l.Block.end
	}
	return l.Start + len(l.Text)
}

// Prefix is the indentation, bullet or heading mark before Body.
func (l *Line) Prefix() string { return l.Text[:len(l.Text)-len(l.Body)] }

// BodyStart is the position of Body in the source.
func (l *Line) BodyStart() int { return l.Start + len(l.Text) - len(l.Body) }

// BodySpan covers Body.
func (l *Line) BodySpan() text.Span {
	return text.Span{Start: l.BodyStart(), End: l.Start + len(l.Text)}
}

// WithBody scans the line as it would be with another body. ok is false
// if some of that would read as part of the prefix, as "(x) " does.
func (l *Line) WithBody(body string) (line *Line, ok bool) {
	changed := *l
	changed.Text = l.Prefix() + body
	changed.Item = readItem(changed.Text)
	return &changed, changed.Body == body
}

// IsFence reports whether the line stands for a code fence.
func (l *Line) IsFence() bool { return l.Block != nil && !l.Block.Comment }

// IsProse reports whether the line is the author's own text: neither a block nor a quotation.
func (l *Line) IsProse() bool { return l.Block == nil && !l.Quoted }

// Inside scans the content of a block.
func (l *Line) Inside() []Line { return Scan(l.Block.Inner, l.Block.start, l.Number+1) }

// Closer returns the closing line of a fence.
func (l *Line) Closer() (closer string, start int) {
	return l.Block.closer, l.Block.end - len(l.Block.closer)
}

// RawLines yields each line in a block with its position, blank ones too.
func (b *Block) RawLines(yield func(line string, start int) bool) {
	for c := (cursor{src: b.Inner}); c.next(); {
		if !yield(c.line, b.start+c.start) {
			return
		}
	}
}

// cursor walks lines that end in LF, CRLF or CR.
type cursor struct {
	src    string
	line   string // the current one, without its ending
	start  int    // of line
	rest   int    // where the next line begins
	number int    // of line
}

// next moves to the next line, and reports whether there is one.
func (c *cursor) next() bool {
	if c.rest >= len(c.src) {
		return false
	}
	c.start = c.rest
	c.number++
	// Looking only so far ahead keeps a file without LFs from taking quadratic time.
	end := c.start
	for stop := -1; stop < 0 && end < len(c.src); {
		ahead := c.src[end:min(len(c.src), end+256)]
		stop = strings.IndexByte(ahead, '\n')
		if stop >= 0 {
			ahead = ahead[:stop]
		}
		if cr := strings.IndexByte(ahead, '\r'); cr >= 0 {
			stop = cr
			ahead = ahead[:cr]
		}
		end += len(ahead)
	}
	c.line = c.src[c.start:end]
	c.rest = min(end+1, len(c.src))
	if strings.HasPrefix(c.src[end:], "\r\n") {
		c.rest++
	}
	return true
}

// CountLines returns how many lines of src are not blank.
func CountLines(src string) int {
	n := 0
	for c := (cursor{src: src}); c.next(); {
		if !isBlank(c.line) {
			n++
		}
	}
	return n
}

// Scan splits src into lines and blocks. src begins at byte offset and at
// line number first of the whole source.
func Scan(src string, offset, first int) []Line {
	lines := make([]Line, 0, CountLines(src))
	afterBlank := false
	for c := (cursor{src: src, number: first - 1}); c.next(); {
		if isBlank(c.line) {
			afterBlank = true
			continue
		}
		line := Line{
			Item:       readItem(c.line),
			Text:       c.line,
			Number:     c.number,
			Start:      offset + c.start,
			AfterBlank: afterBlank,
		}
		afterBlank = false
		if !line.Quoted && line.Heading == 0 {
			line.Block = scanBlock(&c, line.Body, offset)
		}
		lines = append(lines, line)
	}
	return lines
}

// scanBlock consumes the block that body opens, if it opens one.
func scanBlock(c *cursor, body string, offset int) *Block {
	var b *Block
	var closes func(line string) bool
	switch fence := fenceMark(body); {
	case fence != "":
		b = &Block{Info: strings.ToLower(strings.TrimSpace(body[len(fence):]))}
		closes = func(line string) bool {
			line = strings.TrimFunc(line, isMargin)
			return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
		}
	case strings.HasPrefix(body, "<!--"):
		if _, after, closed := strings.Cut(body, "-->"); closed {
			if !isBlank(after) {
				return nil
			}
			return &Block{Comment: true, Closed: true, end: offset + c.start + len(c.line)}
		}
		b = &Block{Comment: true}
		closes = func(line string) bool { return strings.Contains(line, "-->") }
	default:
		return nil
	}
	start := c.rest
	end := len(c.src)
	for !b.Closed && c.next() {
		if closes(c.line) {
			b.Closed = true
			b.closer = c.line
			end = c.start
		}
	}
	b.Inner = c.src[start:end]
	b.start = offset + start
	b.end = offset + c.start + len(c.line)
	return b
}

// fenceMark returns the backticks or tildes with which body opens a fence, or "".
func fenceMark(body string) string {
	if !strings.HasPrefix(body, "```") && !strings.HasPrefix(body, "~~~") {
		return ""
	}
	info := strings.TrimLeft(body, body[:1])
	if strings.Contains(info, body[:1]) {
		return ""
	}
	return body[:len(body)-len(info)]
}

func isBlank(s string) bool { return TrimLeft(s) == "" }

// IsSpace is true of every space, the invisible ones that pasting leaves included.
func IsSpace(r rune) bool {
	return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff'
}
