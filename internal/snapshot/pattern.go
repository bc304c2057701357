package snapshot

import (
	"fmt"
	"regexp"
	"strings"

	"planwatchd/internal/lazyregexp"
)

// A pattern is one line of a .gitignore. Git can only apply the rules that are on disk now, and we need those of
// a snapshot's time, so we match them ourselves. A test holds this against git.
type pattern struct {
	negated, foldersOnly bool
	anchored             bool           // it matches the path, and not just the name
	prefix, suffix       string         // literal text at either end
	last                 byte           // what a match must end in, or 0 for anything
	wild                 *regexp.Regexp // nil if prefix is all of it
}

func parsePatterns(text string, foldCase bool) []pattern {
	var patterns []pattern
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = trimUnescapedSpaces(strings.TrimSuffix(line, "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		if foldCase {
			line = lowerASCII(line)
		}
		if p, ok := parsePattern(line); ok {
			if end := p.suffix; end != "" {
				p.last = end[len(end)-1]
			}
			patterns = append(patterns, p)
		}
	}
	return patterns
}

func trimUnescapedSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

// parsePattern reports false for a malformed pattern, which matches nothing.
func parsePattern(line string) (p pattern, ok bool) {
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.foldersOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")
	first := strings.IndexAny(line, `*?[\`)
	if first < 0 {
		p.prefix = line
		p.suffix = line
		return p, true
	}
	p.prefix = line[:first]
	p.suffix = strings.TrimPrefix(line[strings.LastIndexAny(line, `*?[]\`)+1:], "/")
	expression, ok := translateGlob(line)
	if !ok {
		return p, false
	}
	var err error
	p.wild, err = regexp.Compile("(?s)^" + expression + "$")
	return p, err == nil
}

// translateGlob returns a regular expression in which each character stands for one byte.
func translateGlob(glob string) (string, bool) {
	var out strings.Builder
	for i := 0; i < len(glob); i++ {
		switch glob[i] {
		case '*':
			rest := strings.TrimLeft(glob[i:], "*")
			spansFolders := len(glob)-len(rest) > i+1 && (i == 0 || glob[i-1] == '/')
			i = len(glob) - len(rest) - 1
			switch {
			case spansFolders && rest == "":
				out.WriteString(".*")
			case spansFolders && rest[0] == '/':
				out.WriteString("(?:.*/)?")
				i++
			default:
				out.WriteString("[^/]*")
			}
		case '?':
			out.WriteString("[^/]")
		case '[':
			class, length := translateClass(glob[i:])
			if length == 0 {
				return "", false
			}
			out.WriteString(class)
			i += length - 1
		case '\\':
			i++
			if i == len(glob) {
				return "", false
			}
			fallthrough
		default:
			fmt.Fprintf(&out, `\x%02x`, glob[i])
		}
	}
	return out.String(), true
}

var (
	classSyntax = lazyregexp.New(`(?s)^\[([!^]?)(\]?(?:\[:[a-z]+:\]|\\.|[^\]\\])*)\]`)
	classItem   = lazyregexp.New(`(?s)(\[:[a-z]+:\])|\\?(.)(?:-\\?(.))?`)
)

// translateClass translates the bracket expression that glob starts with. Its length is 0 if it matches nothing.
func translateClass(glob string) (expression string, length int) {
	parts := classSyntax.FindStringSubmatch(bytesAsRunes(glob))
	if parts == nil || parts[2] == "" {
		return "", 0
	}
	var listed [256]bool
	for _, item := range classItem.FindAllStringSubmatch(parts[2], -1) {
		named, err := regexp.Compile("[" + item[1] + "]")
		if item[1] != "" && err != nil {
			return "", 0
		}
		for c := range listed {
			s := string(rune(c))
			listed[c] = listed[c] || s == item[2] || item[2] <= s && s <= item[3] || err == nil && named.MatchString(s)
		}
	}
	var members strings.Builder
	for c, isListed := range listed {
		if c != '/' && isListed == (parts[1] == "") {
			fmt.Fprintf(&members, `\x%02x`, c)
		}
	}
	if members.Len() == 0 {
		return "", 0
	}
	return "[" + members.String() + "]", len([]rune(parts[0]))
}

// bytesAsRunes makes a character of each byte, since git matches bytes.
func bytesAsRunes(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= 0x80 }) {
		return s
	}
	runes := make([]rune, len(s))
	for i := range len(s) {
		runes[i] = rune(s[i])
	}
	return string(runes)
}

// matches takes a path from the pattern's folder, and its last element.
func (p *pattern) matches(path, name string, isFolder bool) bool {
	if p.anchored {
		name = path
	}
	switch {
	case p.foldersOnly && !isFolder:
		return false
	case p.wild == nil:
		return name == p.prefix
	}
	return strings.HasSuffix(name, p.suffix) && strings.HasPrefix(name, p.prefix) &&
		p.wild.MatchString(bytesAsRunes(name))
}
