package headless

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// Trust extends to a copy, for one turn, the trust that the user has given its checkout in the agent itself.
// Without it, the agent would ignore some of the project's settings there.
type Trust struct {
	// Folder is the trusted folder's place in the copy, or "" if the user has trusted none.
	Folder string
	// Rules has the content of each of the project's RulesFiles.
	Rules []string
}

// TrustFile returns where the agent records the folders that its user trusts, or "".
func (p Program) TrustFile(getenv func(string) string) string {
	for _, path := range p.preset().Trust.Files {
		if variable, rest, _ := strings.Cut(path[1:], "/"); getenv(variable) != "" {
			return getenv(variable) + "/" + rest
		}
	}
	return ""
}

// RulesFiles names the project's files, if any, whose allow rules a Trust carries.
func (p Program) RulesFiles() []string { return p.preset().Trust.RulesFiles }

// Trusted returns the first of some folders that the content of the TrustFile names, if it says to trust it, or "".
func (p Program) Trusted(content []byte, folders ...string) string {
	var record any
	if plain, err := hujson.Standardize(slices.Clone(content)); err == nil { // Copilot CLI writes comments
		content = plain
	}
	if json.Unmarshal(content, &record) != nil && toml.Unmarshal(content, &record) != nil {
		return ""
	}
	trust := p.preset().Trust
	for _, folder := range folders {
		value := record
		for _, key := range trust.Keys {
			key = strings.ReplaceAll(key, "%s", folder)
			list, _ := value.([]any)
			object, _ := value.(map[string]any)
			value = object[key]
			if slices.Contains(list, any(key)) {
				value = true
			}
		}
		if value == nil {
			continue
		}
		if slices.Contains(trust.Values, fmt.Sprint(value)) {
			return folder
		}
		break
	}
	return ""
}

func (t Trust) allowRules() (rules []string) {
	for _, content := range t.Rules {
		var settings struct{ Permissions struct{ Allow []string } }
		if json.Unmarshal([]byte(content), &settings) == nil {
			rules = append(rules, settings.Permissions.Allow...)
		}
	}
	return rules
}
