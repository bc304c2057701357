package setup

import (
	_ "embed"
	"encoding/json"
	"strings"

	"github.com/tailscale/hujson"
)

//go:embed opencode.js
var pluginTemplate string

// pluginProgram starts the line of the plugin that names the binary.
const pluginProgram = "const installed = "

func pluginFor(program string) string {
	return strings.Replace(pluginTemplate, pluginProgram+`""`, pluginProgram+string(hujson.String(program)), 1)
}

// plugin is the installed file that calls the hooks of an agent which has none of its own.
type plugin struct {
	file
	program string
	current bool // as this version writes it
	edited  bool // by someone other than a version of planwatchd
}

func (j *job) readPlugin() (plugin, error) {
	f, err := readFile(j.path(j.settings.PluginFile))
	p := plugin{file: f}
	source := string(f.data)
	_, rest, _ := strings.Cut(source, pluginProgram)
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&p.program) // an edited plugin may name none
	p.current = source == pluginFor(p.program)
	p.edited = f.exists && !p.current && sum(source) != j.receipt.PluginSum
	return p, err
}

func (j *job) installPlugin() error {
	if j.settings.PluginFile == "" {
		return nil
	}
	p, err := j.readPlugin()
	if err != nil {
		return err
	}
	j.planBundledFile("plugin", p.file, p.edited, pluginFor(j.options.Executable), &j.receipt.PluginSum)
	return nil
}

func (j *job) removePlugin() error {
	if j.settings.PluginFile == "" {
		return nil
	}
	p, err := j.readPlugin()
	switch {
	case err != nil:
		return err
	case p.edited:
		j.notef("Kept %s, which has been edited. It calls planwatchd until you delete it.", p.path)
	default:
		j.planDelete(p.file, "removed the plugin")
	}
	return nil
}
