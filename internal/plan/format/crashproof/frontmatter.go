package crashproof

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// key is a frontmatter key that we know, in its canonical spelling.
type key string

const (
	keyID            key = "plan-id"
	keyCreated       key = "created"
	keyStatus        key = "status"
	keyCheckpoint    key = "checkpoint"
	keyTotal         key = "total-steps"
	keyAuthor        key = "author"
	keyTitle         key = "title"
	keyRecoveryCount key = "recovery-count"
	keyLastModified  key = "last-modified"
	keyDependsOn     key = "depends-on"
)

var (
	mandatoryKeys = []key{keyID, keyCreated, keyStatus, keyCheckpoint, keyTotal}
	optionalKeys  = []key{keyAuthor, keyTitle, keyRecoveryCount, keyLastModified, keyDependsOn}
	// writtenKeys are those whose value we may replace, so we must know where it is.
	writtenKeys = []key{keyStatus, keyCheckpoint, keyTotal, keyRecoveryCount, keyLastModified}
)

// readKey reads kebab-case, snake_case and camelCase alike.
func readKey(spelled string) (key, bool) {
	normalize := func(s string) string { return strings.ReplaceAll(markdown.Fold(s), "-", "") }
	spelled = normalize(spelled)
	for _, known := range [][]key{mandatoryKeys, optionalKeys} {
		for _, k := range known {
			if len(k) >= len(spelled) && len(k) <= len(spelled)+1 && spelled == normalize(string(k)) {
				return k, true
			}
		}
	}
	return "", false
}

// Recognise reports whether src, or the start of it, is a crash-proof plan and
// not a template. It looks at lines rather than YAML, so that a plan with
// broken frontmatter is reported instead of overlooked.
func Recognise(src string) bool {
	front := markdown.FindFrontmatter(src)
	if front == nil {
		return false
	}
	found := map[key]bool{}
	for line := range front.RawLines {
		field, _ := markdown.ReadField(line)
		k, _ := readKey(field.Key)
		if k == keyID && isPlaceholder(field.Value) {
			return false
		}
		if k == keyID || k == keyCheckpoint || k == keyTotal {
			found[k] = true
		}
	}
	return len(found) >= 2
}

// HasFrontmatter reports whether a file that begins with head could be a plan.
func HasFrontmatter(head string) bool { return markdown.FindFrontmatter(head) != nil }

func isPlaceholder(id string) bool {
	id, _, _ = strings.Cut(id, " #")
	return strings.ContainsAny(id, "<{[") || strings.Contains(id, "YYYY") || strings.Contains(id, "XXX")
}

// value is what a known key holds.
type value struct {
	text  string
	items []string  // of depends-on
	line  int       // in the file
	span  text.Span // of a written key's value, inside any quotes
}

// frontmatter holds the known keys of a plan, and the position and style in which to add one.
type frontmatter struct {
	values map[key]value
	end    int    // of the last line's text
	margin string // before each key
	snake  bool   // keys use underscores
}

// rawLine is one line of the frontmatter, as YAML counts them.
type rawLine struct {
	text  string
	start int
}

const yamlHint = "fix the YAML; quote a value that holds a colon or starts with a symbol"

// readFrontmatter reads the known keys. It reports false when nothing in it can be trusted.
func readFrontmatter(front *markdown.Frontmatter, ds *plan.Diagnostics) (frontmatter, bool) {
	f := frontmatter{values: map[key]value{}}
	switch {
	case len(front.Inner) > plan.MaxFrontmatter && front.Closed:
		ds.Error(front.Number, plan.OverLimit, "the frontmatter is larger than the limit of 64 KiB",
			"move long text into the body")
		return f, false
	case !front.Closed:
		ds.Error(front.Number, plan.BadFrontmatter, "the frontmatter is never closed",
			"end it with a line of three dashes")
		return f, false
	}
	ds.CheckConflicts(front.Lines())
	if ds.HasErrors() {
		return f, false
	}
	var lines []rawLine
	for line, start := range front.RawLines {
		lines = append(lines, rawLine{line, start})
		if markdown.Trim(line) != "" {
			f.end = start + len(line)
		}
	}
	mapping, err := plan.ReadYAML(front.Inner)
	if err != nil {
		line, message := plan.ExplainYAML(err)
		ds.Error(front.Number+line, plan.BadFrontmatter, "the frontmatter is not valid YAML: "+message, yamlHint)
		return f, false
	}
	if mapping.Style == yaml.FlowStyle {
		ds.Error(front.Number+1, plan.BadFrontmatter, "the frontmatter is in braces",
			"write one `key: value` on each line")
	}
	checkShape(mapping, front.Number, ds)
	if ds.HasErrors() {
		return f, false
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if k, known := readKey(pair[0].Value); known {
			f.read(k, pair[0], pair[1], lines, front.Number, ds)
		}
	}
	return f, true
}

// checkShape refuses the parts of YAML that make a key's value uncertain.
func checkShape(n *yaml.Node, offset int, ds *plan.Diagnostics) {
	if n.Kind == yaml.AliasNode {
		ds.Error(offset+n.Line, plan.BadFrontmatter, "the frontmatter uses the alias "+plan.Excerpt("*"+n.Value),
			"write the value out")
		return
	}
	seen := map[string]bool{}
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode || i%2 == 1 {
			checkShape(child, offset, ds)
			continue
		}
		name := child.Value
		if k, known := readKey(name); known {
			name = string(k)
		}
		switch line := offset + child.Line; {
		case child.Kind != yaml.ScalarNode:
			ds.Error(line, plan.BadFrontmatter, "a frontmatter key is not plain text", "use a word as the key")
		case child.Tag == "!!merge":
			ds.Error(line, plan.BadFrontmatter, "the frontmatter uses a merge key (<<)", "write the keys out")
		case seen[name]:
			ds.Error(line, plan.BadFrontmatter, "duplicate frontmatter key "+plan.Excerpt(child.Value),
				"keep one of them")
			return
		}
		seen[name] = true
	}
}

func (f *frontmatter) read(k key, name, node *yaml.Node, lines []rawLine, offset int, ds *plan.Diagnostics) {
	v := value{text: markdown.Trim(node.Value), line: offset + name.Line}
	if node.Tag == "!!null" {
		v.text = ""
	}
	f.snake = f.snake || strings.Contains(name.Value, "_")
	f.margin = strings.Repeat(" ", name.Column-1)
	located := true
	switch {
	case k == keyDependsOn:
		v.items = readIDs(node)
	case node.Kind != yaml.ScalarNode:
		located = k == keyAuthor || k == keyTitle
	case slices.Contains(writtenKeys, k):
		v.span, located = locate(node, lines)
	}
	if !located {
		ds.Error(v.line, plan.BadFrontmatter, string(k)+" must be one plain value",
			"write it on one line, after the colon")
	}
	f.values[k] = v
}

// locate finds a scalar in the text. YAML gives only where it begins, in characters.
func locate(n *yaml.Node, lines []rawLine) (text.Span, bool) {
	if n.Line > len(lines) {
		return text.Span{}, false
	}
	line := lines[n.Line-1]
	rest := line.text
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	if n.Style == yaml.SingleQuotedStyle || n.Style == yaml.DoubleQuotedStyle {
		rest, _ = markdown.CutAny(rest, `"`, `'`)
	} else if n.Style != 0 || n.Anchor != "" {
		return text.Span{}, false
	}
	start := line.start + len(line.text) - len(rest)
	return text.Span{Start: start, End: start + len(n.Value)}, strings.HasPrefix(rest, n.Value)
}

func readIDs(n *yaml.Node) []string {
	var ids []string
	for _, item := range n.Content {
		ids = append(ids, readIDs(item)...)
	}
	if n.Tag == "!!null" {
		return nil
	}
	for id := range strings.SplitSeq(n.Value, ",") {
		id = markdown.Trim(id)
		if id != "" && !strings.EqualFold(id, "none") {
			ids = append(ids, id)
		}
	}
	return ids
}

// count reads a key that holds a whole number. An absent one is zero.
func (f *frontmatter) count(k key, ds *plan.Diagnostics) int {
	v := f.values[k]
	if v.text == "" {
		return 0
	}
	n, err := strconv.ParseInt(strings.TrimSuffix(v.text, ".0"), 10, 32)
	if err != nil || n < 0 {
		ds.Error(v.line, plan.BadFrontmatter, string(k)+" is "+plan.Excerpt(v.text)+", not a whole number",
			"write it in digits, such as 3")
	}
	return int(n)
}
