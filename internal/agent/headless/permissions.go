package headless

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"planwatchd/internal/agent"
)

// permit adds what gives a preset the permissions of one turn. Each program has its own way.
func (p Program) permit(l *Launch, r Request) {
	switch p.Preset {
	case agent.Claude:
		p.permitClaude(l, r)
	case agent.Codex:
		p.permitCodex(l, r)
	case agent.Gemini:
		p.permitGemini(l, r)
	case agent.Copilot:
		p.permitCopilot(l, r)
	case agent.OpenCode:
		p.permitOpenCode(l, r)
	default:
	}
}

// table is an object of JSON or TOML.
type table map[string]any

func (t table) json() string {
	data, _ := json.Marshal(t) // it holds only strings, booleans and their lists
	return string(data)
}

func (p Program) permitClaude(l *Launch, r Request) {
	settings := table{}
	if rules := r.Trust.allowRules(); r.Trust.Folder != "" && len(rules) > 0 {
		settings["permissions"] = table{"allow": rules}
	}
	switch {
	case r.ReadOnly:
	case p.Wide:
		// The rule for Bash is safe only while failIfUnavailable keeps Claude Code from going on without its sandbox.
		sandbox := table{"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false}
		network := table{"allowLocalBinding": true}
		if r.Network {
			network["allowedDomains"] = []string{"*"}
		}
		sandbox["network"] = network
		if folders := slices.Concat(r.Writable, r.Temporary); len(folders) > 0 {
			sandbox["filesystem"] = table{"allowWrite": folders}
		}
		settings["sandbox"] = sandbox
		l.add("--allowedTools=Bash")
	default:
		for _, command := range allowable(r.Checks) {
			l.add("--allowedTools=Bash(" + command + ")")
		}
	}
	if r.Network && !r.ReadOnly {
		l.add("--allowedTools=WebFetch,WebSearch")
	}
	if len(settings) > 0 && !p.hasOwnFlag(claudeSettingsFlag) {
		l.add(claudeSettingsFlag, settings.json())
	}
}

// claudeSettingsFlag can be given only once, so the user's own comes first.
const claudeSettingsFlag = "--settings"

func (p Program) permitCodex(l *Launch, r Request) {
	var settings []string
	if r.Trust.Folder != "" {
		settings = append(settings, "projects={"+strconv.Quote(r.Trust.Folder)+`={trust_level="trusted"}}`)
	}
	isReadOnly := r.ReadOnly || slices.ContainsFunc(p.Command, func(arg string) bool {
		return strings.HasSuffix(arg, p.preset().ReadOnlyMode)
	})
	if !isReadOnly {
		for _, folder := range r.Writable {
			l.add("--add-dir", folder)
		}
	}
	if !isReadOnly && r.Network {
		settings = append(settings, "sandbox_workspace_write.network_access=true")
	}
	switch {
	case p.hasOwnFlag("--profile") || p.hasOwnFlag("-p"): // it takes only one, which leaves the deprecated way
		for _, setting := range settings {
			l.add("-c", setting)
		}
	case len(settings) > 0 && r.Scratch != "":
		name := path.Base(r.Scratch)
		l.Files[r.SettingsDir+"/"+name+".config.toml"] = strings.Join(settings, "\n") + "\n"
		l.add("--profile", name)
	}
}

// geminiDenials withhold plan mode. Without a person, Gemini CLI leaves that mode for one that allows every tool.
const geminiDenials = `[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999
`

func (p Program) permitGemini(l *Launch, r Request) {
	if r.Trust.Folder != "" {
		l.Variables = append(l.Variables, "GEMINI_CLI_TRUST_WORKSPACE=true") // --skip-trust comes too late for the settings
	}
	if r.Scratch == "" {
		return
	}
	l.Files[r.Scratch+"/deny.toml"] = geminiDenials
	l.add("--admin-policy=" + r.Scratch + "/deny.toml")
	// This rule has the lowest rank of the user's own, so that whatever they deny stays denied.
	rule := table{"toolName": "run_shell_command", "decision": "allow", "priority": 0}
	switch commands := allowable(r.Checks); {
	case r.ReadOnly || !p.Wide && len(commands) == 0:
		return
	case p.Wide:
		rule["allowRedirection"] = true
		rule["allowCommandSubstitution"] = true
	default:
		rule["commandPrefix"] = commands
	}
	policy, _ := toml.Marshal(table{"rule": []table{rule}}) // as for JSON
	l.Files[r.Scratch+"/allow.toml"] = string(policy)
	l.add("--policy="+r.Scratch+"/allow.toml", "--policy="+r.SettingsDir+"/policies") // the flag replaces that folder
}

// permitCopilot gives no rule for a check. Its rules name programs, so one for `sh check.sh` would allow any script.
func (p Program) permitCopilot(l *Launch, r Request) {
	l.Variables = append(l.Variables, "COPILOT_ALLOW_ALL=false")
	if r.Trust.Folder != "" {
		l.add("--trust-folder")
	}
	if p.Wide && !r.ReadOnly { // it would refuse a command that merely names another folder, or an address
		l.add("--allow-tool=shell", "--allow-all-paths", "--allow-all-urls")
	}
}

// permitOpenCode denies by rule, since it allows nearly all by default, and ends its turn at a call that would ask.
func (p Program) permitOpenCode(l *Launch, r Request) {
	rules := table{"external_directory": "deny", "doom_loop": "deny", "question": "deny"}
	switch {
	case r.ReadOnly:
		for _, tool := range []string{"edit", "bash", "task", "webfetch", "*_*"} { // the last is any MCP server's
			rules[tool] = "deny"
		}
	case p.hasOwnMode():
		return
	case p.Wide:
		rules["external_directory"] = "allow"
	default:
		commands := table{"*": "deny"} // the last rule that matches decides, and this one is sorted first
		for _, command := range allowable(r.Checks) {
			commands[command] = "allow"
		}
		rules["bash"] = commands
	}
	l.Variables = append(l.Variables, "OPENCODE_PERMISSION="+rules.json())
}
