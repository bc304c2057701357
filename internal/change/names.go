package change

import (
	"fmt"
	"strconv"
	"strings"
)

// quote writes a name as git reads it. Any but the plainest goes in quotes, with its bytes in octal.
func quote(name string) string {
	var escaped strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	if escaped.Len() == len(name) && !strings.Contains(name, " ") {
		return name
	}
	return `"` + escaped.String() + `"`
}

// pathIn returns the path in the first line of a file's section, which has it twice.
func pathIn(heading string) string {
	names := strings.TrimPrefix(heading, sectionStart)
	name := names[:len(names)/2]
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	return strings.TrimPrefix(name, "a/")
}
