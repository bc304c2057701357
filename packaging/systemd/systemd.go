// Package systemd renders the user unit that runs the daemon on Linux.
package systemd

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"unicode/utf8"
)

// UnitName is the unit's name, and that of its file.
const UnitName = "planwatchd.service"

//go:embed planwatchd.service.tmpl
var unitTemplate string

// Unit holds what differs between installations.
type Unit struct {
	Executable string // absolute
	Env        map[string]string
}

// Render returns the unit file. Every value that it was given stands inside
// double quotes, where systemd reads C escapes.
func (u Unit) Render() (string, error) {
	var fields struct {
		Command     string
		Environment []string
	}
	fields.Command = command(u.Executable)
	for _, name := range slices.Sorted(maps.Keys(u.Env)) {
		fields.Environment = append(fields.Environment, quote(name+"="+u.Env[name]))
	}
	t, err := template.New(UnitName).Parse(unitTemplate)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	err = t.Execute(&b, fields)
	return b.String(), err
}

// command returns the value of ExecStart.
//
// systemd refuses a program whose path holds a quote, a backslash or a control
// character, however it is escaped, so a shell has to exec such a program. The
// path is then an argument, and only in arguments must $ be doubled.
func command(executable string) string {
	refused := func(r rune) bool { return isControl(r) || strings.ContainsRune(`"'\`, r) }
	if strings.ContainsFunc(executable, refused) {
		return `/bin/sh -c 'exec "$$0" serve' ` + quote(strings.ReplaceAll(executable, "$", "$$"))
	}
	return quote(executable) + " serve"
}

// quote makes s one word in which systemd expands no specifier.
func quote(s string) string {
	var b strings.Builder
	valid := utf8.ValidString(s) // systemd drops a line that is not UTF-8
	for _, c := range []byte(s) {
		switch {
		case c == '%':
			b.WriteString("%%")
		case c == '"' || c == '\\':
			b.Write([]byte{'\\', c})
		case isControl(rune(c)) || c >= utf8.RuneSelf && !valid:
			fmt.Fprintf(&b, `\x%02x`, c)
		default:
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}

func isControl(r rune) bool { return r < ' ' || r == 0x7f }
