package plan

import (
	"errors"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"planwatchd/internal/base/text"
)

// ReadYAML parses a block of "key: value" lines into a Node. Decoding into
// values instead can panic, take quadratic time, and change what numbers and
// dates say. The caller must not follow aliases, which may form a cycle.
func ReadYAML(src string) (mapping *yaml.Node, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the parser gave up")
		}
	}()
	if strings.HasPrefix(strings.TrimSpace(src), "```") {
		return nil, errors.New("it begins with a Markdown code fence")
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(withPlainSpaces(src), &doc); err != nil {
		return nil, err
	}
	switch {
	case len(doc.Content) == 0 || doc.Content[0].Tag == "!!null":
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	case doc.Content[0].Kind != yaml.MappingNode:
		return nil, errors.New("it must be a list of `key: value` lines")
	}
	return doc.Content[0], nil
}

// withPlainSpaces mends the no-break spaces that pasting leaves in a line's margin
// and after its key. Columns count characters, so no position moves.
func withPlainSpaces(src string) []byte {
	const noBreak = "\u00a0"
	mended := make([]byte, 0, len(src))
	for line := range strings.Lines(src) {
		body := strings.TrimLeft(line, " -"+noBreak)
		if key, value, ok := strings.Cut(body, ":"); ok && !strings.Contains(key, " ") {
			body = strings.TrimLeft(value, " "+noBreak)
		}
		lead := line[:len(line)-len(body)]
		mended = append(mended, strings.ReplaceAll(lead, noBreak, " ")...)
		mended = append(mended, body...)
	}
	return mended
}

// ExplainYAML takes the line number out of an error of ReadYAML. An error that names none is on line 1.
func ExplainYAML(err error) (line int, message string) {
	message = strings.TrimPrefix(err.Error(), "yaml: ")
	if _, scanErr := fmt.Sscanf(message, "line %d:", &line); scanErr != nil {
		return 1, text.Line(message, 100)
	}
	_, message, _ = strings.Cut(message, ": ")
	return line, text.Line(message, 100)
}
