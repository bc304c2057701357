package markdown

import "strings"

// Excerpt returns some lines of src as they are written, less comments and the indentation that they share.
func Excerpt(src string, lines []Line) string {
	var written []string
	shared := len(src) * tabWidth
	for i := range lines {
		l := &lines[i]
		if l.Block != nil && l.Block.Comment {
			continue
		}
		indent, _ := Margin(l.Text, shared)
		shared = min(shared, indent)
		for c := (cursor{src: src[l.Start:l.End()]}); c.next(); {
			written = append(written, TrimRight(c.line))
		}
	}
	for i, line := range written {
		_, written[i] = Margin(line, shared)
	}
	return strings.Join(written, "\n")
}
