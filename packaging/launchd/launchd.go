// Package launchd renders the launch agent that runs the daemon on macOS.
package launchd

import (
	_ "embed"
	"encoding/xml"
	"strings"
	"text/template"
)

// Label is the agent's name in launchd, and the stem of its file name.
const Label = "planwatchd"

//go:embed planwatchd.plist.tmpl
var plistTemplate string

// Agent holds what differs between installations. Paths are absolute.
type Agent struct {
	Executable string
	LogFile    string
	Env        map[string]string
}

// Render returns the property list.
func (a Agent) Render() (string, error) {
	t, err := template.New(Label).Funcs(template.FuncMap{"xml": escape}).Parse(plistTemplate)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	err = t.Execute(&b, a)
	return b.String(), err
}

func escape(s string) (string, error) {
	var b strings.Builder
	err := xml.EscapeText(&b, []byte(s))
	return b.String(), err
}
