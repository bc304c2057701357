package setup

import (
	"iter"
	"strings"

	"github.com/tailscale/hujson"

	"planwatchd/internal/agent"
)

// addHooks gives each hook a handler. One that is already there gets the new
// command and keeps the rest, which the user may have tuned.
func (j *job) addHooks(root node) error {
	if j.settings.VersionedHookFile && !root.member("version").present() {
		root.add("version", hujson.Int(1))
	}
	if root.member("disableAllHooks").text() == "true" {
		j.notef("The hooks will not run while disableAllHooks is true in %s.", j.path(j.settings.HookFile))
	}
	hooks, err := root.ensure("hooks", &hujson.Object{})
	if err != nil {
		return err
	}
	for _, entry := range j.hooks {
		command := shellQuote(j.options.Executable) + j.hookArguments(entry)
		found := false
		for handler := range j.ownHandlers(root, entry) {
			handler.setString("command", command)
			found = true
		}
		if found {
			continue
		}
		list, err := hooks.ensure(entry.Key, &hujson.Array{})
		if err != nil {
			return err
		}
		j.addHandler(list, entry, command)
	}
	return nil
}

func (j *job) addHandler(list node, entry agent.HookEntry, command string) {
	handler := list.push(&hujson.Object{})
	if !j.settings.FlatHandlers {
		group := handler
		if entry.Matcher != "" {
			group.setString("matcher", entry.Matcher)
		}
		handler = group.add("hooks", &hujson.Array{}).push(&hujson.Object{})
		handler.setString("type", "command")
	}
	if j.settings.NamedHandlers {
		handler.setString("name", "planwatchd-"+string(entry.Hook))
	}
	handler.setString("command", command)
	handler.add("timeout", hujson.Int(int64(entry.Hook.Timeout()/j.settings.TimeoutUnit)))
}

// removeHooks reports whether there were any.
func (j *job) removeHooks(root node) (found bool) {
	for _, entry := range j.hooks {
		ours := func(handler node) bool {
			_, ok := j.programOf(handler, entry)
			found = found || ok
			return ok
		}
		root.prune("hooks", func(hooks node) bool {
			return hooks.prune(entry.Key, func(list node) bool {
				if j.settings.FlatHandlers {
					return list.removeFunc(ours)
				}
				return list.removeFunc(func(group node) bool {
					handlers := group.member("hooks")
					return handlers.removeFunc(ours) && handlers.vacant()
				})
			})
		})
	}
	return found
}

// ownHandlers yields the handlers of a hook that call planwatchd.
func (j *job) ownHandlers(root node, entry agent.HookEntry) iter.Seq[node] {
	return func(yield func(node) bool) {
		for _, listed := range root.member("hooks").member(entry.Key).children() {
			handlers := []node{listed}
			if !j.settings.FlatHandlers {
				handlers = listed.member("hooks").children()
			}
			for _, handler := range handlers {
				if _, ok := j.programOf(handler, entry); ok && !yield(handler) {
					return
				}
			}
		}
	}
}

// programOf returns the planwatchd that a handler calls for a hook. A command
// that does anything more is somebody's own work, and does not count.
func (j *job) programOf(handler node, entry agent.HookEntry) (program string, ok bool) {
	word, ok := strings.CutSuffix(handler.member("command").text(), j.hookArguments(entry))
	if !ok {
		return "", false
	}
	program, ok = shellUnquote(word)
	return program, ok && j.isOurs(program)
}

func (j *job) hookArguments(entry agent.HookEntry) string {
	return " hook " + string(j.agent) + " " + string(entry.Hook)
}
