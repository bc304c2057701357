package checklist

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// Cursor does not always write valid YAML, so its frontmatter is read by indentation, one value at a time.

var (
	yamlKey    = lazyregexp.New(`^( *(?:- +)?)["']?([A-Za-z_]+)["']?:(?:[ \t]+|$)`)
	statusWord = lazyregexp.New(`^["']?([^"'#]*)`)
	usableID   = lazyregexp.New(`^[\pL\pN][\pL\pN._-]{0,79}$`)
)

// frontLines returns the frontmatter's lines, without blank ones. Unlike Markdown, YAML has no fences.
func frontLines(f *file) (lines []markdown.Line) {
	if f.front == nil {
		return nil
	}
	number := f.front.Number
	for raw, start := range f.front.RawLines {
		number++
		if indent, body := markdown.Margin(raw, len(raw)*4); body != "" {
			l := markdown.Line{Text: raw, Number: number, Start: start}
			l.Indent = indent
			l.Body = body
			lines = append(lines, l)
		}
	}
	return lines
}

// topField returns the lines of one of the frontmatter's own keys.
func topField(f *file, key string) []markdown.Line {
	lines := frontLines(f)
	start := slices.IndexFunc(lines, func(l markdown.Line) bool { return strings.HasPrefix(l.Text, key+":") })
	if start < 0 {
		return nil
	}
	end := start + 1
	for end < len(lines) && (lines[end].Indent > 0 || strings.ContainsAny(lines[end].Body[:1], "-#")) {
		end++
	}
	return lines[start:end]
}

// todoLines returns the todos key and the lines under it, unless the list is empty.
func todoLines(f *file) []markdown.Line {
	lines := topField(f, "todos")
	if len(lines) == 1 && strings.Trim(strings.TrimPrefix(lines[0].Text, "todos:"), " \t[]") == "" {
		return nil
	}
	return lines
}

// readTodos makes an item of each todo. lines begins with the todos key.
func readTodos(src string, lines []markdown.Line, diagnostics *plan.Diagnostics) (todos []*item) {
	unclear := func(l *markdown.Line) []*item {
		diagnostics.Error(l.Number, plan.BadFrontmatter, "cannot tell the todos apart here",
			"begin each with `- id: …`, and give `content` and `status` one line each under it")
		return nil
	}
	if value := markdown.Trim(strings.TrimPrefix(lines[0].Text, "todos:")); value != "" && value[0] != '#' {
		return unclear(&lines[0])
	}
	lines = lines[1:]
	for len(lines) > 0 && lines[0].Body[0] == '#' {
		lines = lines[1:]
	}
	for start := 0; start < len(lines); {
		end := start + 1
		for end < len(lines) && (lines[end].Indent > lines[0].Indent || lines[end].Body[0] == '#') {
			end++
		}
		todo, ok := readTodo(src, lines[start:end])
		if !ok {
			return unclear(&lines[start])
		}
		todos = append(todos, todo)
		start = end
	}
	return todos
}

// keyOf returns the key that a line begins with, its column, and the rest of the line.
func keyOf(l *markdown.Line) (key string, column int, value string) {
	match := yamlKey.FindStringSubmatch(l.Body)
	if match == nil {
		return "", 0, ""
	}
	return match[2], l.Indent + len(match[1]), l.Body[len(match[0]):]
}

// todoFields splits a todo's lines by key. It fails if a key comes twice, or is not in line with the others.
func todoFields(lines []markdown.Line) (fields map[string][]markdown.Line, ok bool) {
	fields = map[string][]markdown.Line{}
	current := ""
	first, keyIndent, _ := keyOf(&lines[0])
	if first == "" || strings.Contains(lines[0].Prefix(), "\t") {
		keyIndent = 0 // take the indent from the next key
	}
	for i := range lines {
		l := &lines[i]
		key, _, _ := keyOf(l)
		ownLine := key != "" && l.Body[0] != '-'
		if ownLine && keyIndent == 0 {
			keyIndent = l.Indent
		}
		switch {
		case i == 0 && key != "" || ownLine && l.Indent == keyIndent:
			if fields[key] != nil {
				return nil, false
			}
			current = key
		case ownLine && (l.Indent < keyIndent || key == "status" && current == "id"):
			return nil, false
		}
		fields[current] = append(fields[current], *l)
	}
	return fields, lines[0].Body[0] == '-' && (fields["id"] != nil || fields["content"] != nil)
}

func readTodo(src string, lines []markdown.Line) (todo *item, ok bool) {
	fields, ok := todoFields(lines)
	if !ok {
		return nil, false
	}
	id := scalar(fields["id"])
	content := cmp.Or(scalar(fields["content"]), id)
	todo = &item{line: &lines[0], lines: lines[1:]}
	todo.words, todo.body, _ = strings.Cut(content, "\n")
	if usableID.MatchString(id) {
		todo.id = id
	}
	if needs := fields["dependencies"]; len(needs) > 1 {
		todo.body = strings.TrimLeft(todo.body+"\n"+markdown.Excerpt(src, needs), "\n")
	}
	todo.marker = &marker{line: lines[0].Number, state: plan.Pending, isWord: true}
	if status := fields["status"]; status != nil {
		return todo, readTodoStatus(todo.marker, status)
	}
	last := lines[len(lines)-1].End()
	todo.marker.Span = text.Span{Start: last, End: last}
	todo.marker.missing = keyMargin(&lines[0], fields) + "status: "
	return todo, true
}

// keyMargin returns the indentation of a todo's keys. If no key has a line of its own, it aligns with the first
// key.
func keyMargin(first *markdown.Line, fields map[string][]markdown.Line) string {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if l := &fields[key][0]; key != "" && l.Number != first.Number {
			return l.Prefix()
		}
	}
	dash := len(first.Body) - len(strings.TrimLeft(first.Body, "- "))
	return first.Prefix() + strings.Repeat(" ", dash)
}

// readTodoStatus fills in a marker from a status field. It fails unless the value is on the key's line.
func readTodoStatus(m *marker, field []markdown.Line) bool {
	_, _, value := keyOf(&field[0])
	at := statusWord.FindStringSubmatchIndex(value)
	m.written = markdown.TrimRight(value[at[2]:at[3]])
	m.Start = field[0].End() - len(value) + at[2]
	m.End = m.Start + len(m.written)
	m.line = field[0].Number
	state, known := stateOf(m.written)
	m.state = state
	m.unknown = !known
	return markdown.StartsWord(m.written)
}

// scalar returns a field's text: as YAML reads it, or else as it is written.
func scalar(field []markdown.Line) string {
	if field == nil {
		return ""
	}
	_, _, first := keyOf(&field[0])
	written := []string{first}
	for _, l := range field[1:] {
		written = append(written, l.Body)
	}
	var value string
	isQuotedOrBlock := first != "" && strings.ContainsAny(first[:1], `"'|>`)
	if !isQuotedOrBlock || yaml.Unmarshal([]byte(strings.Join(written, "\n  ")), &value) != nil {
		value = strings.Join(written, " ")
	}
	return markdown.Trim(value)
}
