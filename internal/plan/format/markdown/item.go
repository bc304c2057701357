package markdown

import (
	"strings"
	"unicode/utf8"
)

// Item is a line with its margin taken apart.
type Item struct {
	Body    string // what follows the indentation and the list or heading mark
	Ordinal string // "2" or "1.3" in a numbered list
	Indent  int    // in columns; greater means nested deeper, and headings are below zero
	Heading int    // 1 to 6, or 0
	Bullet  bool   // any list mark: a bullet, a number or a drawn branch
	Quoted  bool
}

const (
	bullets         = "-*+•◦▪▫‣⁃·●○■–—－＊・"
	treeVerticals   = "│┃║|"
	treeCorners     = "├└┣┗╠╚╰┝┕"
	treeHorizontals = "─━═┬-"
)

const (
	tabWidth       = 4
	deepestHeading = 6
)

// isMargin is true of what may indent a line: spaces and the trunks of a drawn tree.
func isMargin(r rune) bool {
	return r == ' ' || IsSpace(r) || r >= utf8.RuneSelf && strings.ContainsRune(treeVerticals, r)
}

// Margin returns the width of the indentation of line, and what follows it.
// It stops at limit columns.
func Margin(line string, limit int) (columns int, rest string) {
	for i, r := range line {
		if columns >= limit || !isMargin(r) && (r != '|' || !isASCIIVertical(line[i:])) {
			return columns, line[i:]
		}
		switch r {
		case '\t':
			columns += tabWidth - columns%tabWidth
		case '\u3000':
			columns += 2
		case '\u200b', '\ufeff':
		default:
			columns++
		}
	}
	return columns, ""
}

// isASCIIVertical tells the "|   " of a drawn tree from a table row.
func isASCIIVertical(s string) bool { return strings.HasPrefix(s, "|  ") }

// readItem separates a line's indentation and its list or heading marks from its body.
func readItem(line string) Item {
	var it Item
	it.Indent, it.Body = Margin(line, len(line)*tabWidth)
	if rest, ok := strings.CutPrefix(it.Body, ">"); ok && !strings.HasPrefix(rest, ">>>>>>") {
		it.Quoted = true
		it.Body = TrimLeft(strings.TrimLeft(rest, "> "))
	}
	if rest, ok := cutBranch(it.Body); ok {
		it.Bullet = true
		it.Body = rest
		it.Indent += 2
	}
	if level, rest, ok := cutHeading(it.Body); ok {
		it.Heading = level
		it.Indent = 2 * (level - deepestHeading - 1)
		it.Body = TrimLeft(rest)
	}
	first, size := utf8.DecodeRuneInString(it.Body)
	if strings.ContainsRune(bullets, first) && marksItem(first, it.Body[size:]) {
		it.Bullet = true
		it.Body = TrimLeft(it.Body[size:])
	}
	if ordinal, rest, ok := cutOrdinal(it.Body); ok {
		it.Bullet = true
		it.Ordinal = ordinal
		it.Body = rest
		if it.Heading == 0 && it.Indent == 0 {
			it.Indent = 2 * strings.Count(ordinal, ".")
		}
	}
	return it
}

// cutHeading cuts the "##" of a heading from the start of s.
func cutHeading(s string) (level int, rest string, ok bool) {
	rest = strings.TrimLeft(s, "#")
	level = len(s) - len(rest)
	return level, rest, level > 0 && level <= deepestHeading && startsWithSpace(rest)
}

// marksItem tells a bullet from the start of emphasis, a rule or an option.
func marksItem(bullet rune, rest string) bool {
	if startsWithSpace(rest) {
		return true
	}
	return bullet != '*' && rest != "" && (rest[0] == '[' || rest[0] >= 'A' && rest[0] <= 'Z')
}

// cutBranch cuts the "├──" or "|--" of a drawn tree from the start of s.
func cutBranch(s string) (string, bool) {
	r, size := utf8.DecodeRuneInString(s)
	drawn := r >= utf8.RuneSelf && strings.ContainsRune(treeCorners, r)
	dashFollows := strings.HasPrefix(s[size:], "--") || strings.HasPrefix(s[size:], "- ")
	typed := dashFollows && strings.ContainsRune("|`+\\", r)
	if !drawn && !typed {
		return s, false
	}
	return TrimLeft(strings.TrimLeft(s[size:], treeHorizontals)), true
}

// cutOrdinal cuts "2.", "2)", "(2)", "1.3", "b." or "iv)" from the start of s.
func cutOrdinal(s string) (ordinal, rest string, ok bool) {
	if len(s) > 1 && isASCIILetter(rune(s[0])) && s[1] >= 'A' && s[1] <= 'Z' {
		return "", s, false // nearly every node
	}
	t := strings.TrimPrefix(s, "(")
	rest = strings.TrimLeft(t, "0123456789.")
	if rest == t {
		rest = strings.TrimLeft(t, "ivx")
		if rest == t && t != "" && isASCIILetter(rune(t[0])) {
			rest = t[1:]
		}
		rest = strings.TrimPrefix(rest, ".")
	}
	mark := t[:len(t)-len(rest)]
	ordinal = strings.TrimSuffix(mark, ".")
	if ordinal == "" || ordinal[0] == '.' {
		return "", s, false
	}
	for _, closer := range []string{"、", "）", "．"} {
		if after, found := strings.CutPrefix(rest, closer); found {
			return ordinal, TrimLeft(after), true
		}
	}
	rest, closed := strings.CutPrefix(rest, ")")
	if !closed && !strings.Contains(mark, ".") || !startsWithSpace(rest) {
		return "", s, false
	}
	return ordinal, TrimLeft(rest), true
}

func startsWithSpace(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return IsSpace(r)
}

// TrimLeft drops leading spaces of every kind.
func TrimLeft(s string) string {
	for s != "" && s[0] == ' ' {
		s = s[1:]
	}
	if s == "" || s[0] > ' ' && s[0] < utf8.RuneSelf {
		return s
	}
	return strings.TrimLeftFunc(s, IsSpace)
}

// TrimRight drops trailing spaces of every kind.
func TrimRight(s string) string { return strings.TrimRightFunc(s, IsSpace) }

// Trim drops leading and trailing spaces of every kind.
func Trim(s string) string { return strings.TrimFunc(s, IsSpace) }
