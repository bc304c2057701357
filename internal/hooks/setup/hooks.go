package setup

import (
	"cmp"
	"iter"
	"strings"

	"github.com/tailscale/hujson"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/text"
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
		found := false
		for h := range j.ownHandlers(root, entry) {
			if j.updateHandler(h, entry) {
				found = true
			}
		}
		if found {
			continue
		}
		list, err := hooks.ensure(entry.Key, &hujson.Array{})
		if err != nil {
			return err
		}
		j.addHandler(list, entry)
	}
	return nil
}

// updateHandler reports whether the handler is still in its place.
func (j *job) updateHandler(h handler, entry agent.HookEntry) bool {
	if h.hasFormerMatcher(entry) {
		siblings := h.group.member("hooks")
		if len(siblings.children()) > 1 { // the matcher is another tool's too
			siblings.removeFunc(func(n node) bool { return n.offset == h.offset })
			return false
		}
		h.group.setString("matcher", entry.Matcher)
	}
	// Changing the command would make the user trust the hook again, so keep one that still works through PATH.
	fallbackWorks := j.settings.TrustFile != "" && h.usesLauncher && j.fallback(h.program) != ""
	if !fallbackWorks {
		h.setString(j.commandKey(), j.hookCommand(entry))
	}
	return true
}

func (j *job) addHandler(list node, entry agent.HookEntry) {
	added := list.push(&hujson.Object{})
	if entry.Matcher != "" {
		added.setString("matcher", entry.Matcher)
	}
	if !j.settings.FlatHandlers {
		added = added.add("hooks", &hujson.Array{}).push(&hujson.Object{})
	}
	if !j.settings.UntypedHandlers {
		added.setString("type", "command")
	}
	if j.settings.NamedHandlers {
		added.setString("name", "planwatchd-"+string(entry.Hook))
	}
	added.setString(j.commandKey(), j.hookCommand(entry))
	timeout := entry.Hook.Timeout() / j.settings.TimeoutUnit
	added.add(cmp.Or(j.settings.TimeoutKey, "timeout"), hujson.Int(int64(timeout)))
}

// removeHooks reports whether there were any.
func (j *job) removeHooks(root node) (found bool) {
	for _, entry := range j.hooks {
		ours := func(n node) bool {
			_, ok := j.readHandler(n, entry)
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
					return handlers.removeFunc(ours) && handlers.isEmpty()
				})
			})
		})
	}
	return found
}

// handler is an entry in the settings that calls planwatchd for a hook.
type handler struct {
	node
	program      string
	usesLauncher bool // through hookLauncher, which earlier versions did not write

	group             node // holds the matcher; where handlers are flat, the handler itself
	groupIndex, index int
}

func (h handler) hasFormerMatcher(entry agent.HookEntry) bool {
	return entry.FormerMatcher != "" && h.group.member("matcher").text() == entry.FormerMatcher
}

// ownHandlers yields the handlers of a hook that call planwatchd.
func (j *job) ownHandlers(root node, entry agent.HookEntry) iter.Seq[handler] {
	return func(yield func(handler) bool) {
		for groupIndex, group := range root.member("hooks").member(entry.Key).children() {
			members := []node{group}
			if !j.settings.FlatHandlers {
				members = group.member("hooks").children()
			}
			for index, member := range members {
				h, ok := j.readHandler(member, entry)
				h.group = group
				h.groupIndex = groupIndex
				h.index = index
				if ok && !yield(h) {
					return
				}
			}
		}
	}
}

// readHandler reports whether n calls planwatchd for a hook. A command that does anything more was written by the
// user, and does not count.
func (j *job) readHandler(n node, entry agent.HookEntry) (handler, bool) {
	word, ok := strings.CutSuffix(n.member(j.commandKey()).text(), j.hookArguments(entry))
	if !ok {
		return handler{}, false
	}
	word, usesLauncher := strings.CutPrefix(word, hookLauncher)
	program, ok := shellUnquote(word)
	return handler{node: n, program: program, usesLauncher: usesLauncher}, ok && (usesLauncher || j.isOurs(program))
}

func (j *job) commandKey() string { return cmp.Or(j.settings.CommandKey, "command") }

func (j *job) hookCommand(entry agent.HookEntry) string {
	if j.isPlugin { // the launcher would take a bare name for a file in the project
		return programName + j.hookArguments(entry) + " " + PluginFlag + " 2>/dev/null || cat >/dev/null"
	}
	return hookLauncher + text.ShellQuote(j.options.Executable) + j.hookArguments(entry)
}

func (j *job) hookArguments(entry agent.HookEntry) string {
	return " hook " + string(j.agent) + " " + string(entry.Hook)
}
