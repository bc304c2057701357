package setup

import (
	"iter"
	"strings"

	"github.com/tailscale/hujson"
)

// addHooks gives each event a handler. One that is already there gets the new
// command and keeps the rest, which the user may have tuned.
func (j *job) addHooks(root node) error {
	if j.versioned && !root.member("version").present() {
		root.add("version", hujson.Int(1))
	}
	if root.member("disableAllHooks").text() == "true" {
		j.notef("The hooks will not run while disableAllHooks is true in %s.", j.path(j.hookFile))
	}
	hooks, err := root.ensure("hooks", &hujson.Object{})
	if err != nil {
		return err
	}
	for _, e := range j.events {
		command := shellQuote(j.options.Executable) + j.hookArguments(e)
		found := false
		for handler := range j.ownHandlers(root, e) {
			handler.setString("command", command)
			found = true
		}
		if found {
			continue
		}
		list, err := hooks.ensure(e.key, &hujson.Array{})
		if err != nil {
			return err
		}
		j.addHandler(list, e, command)
	}
	return nil
}

func (j *job) addHandler(list node, e event, command string) {
	handler := list.push(&hujson.Object{})
	if !j.flat {
		group := handler
		if e.matcher != "" {
			group.setString("matcher", e.matcher)
		}
		handler = group.add("hooks", &hujson.Array{}).push(&hujson.Object{})
		handler.setString("type", "command")
	}
	if j.named {
		handler.setString("name", "planwatchd-"+e.name)
	}
	handler.setString("command", command)
	handler.add("timeout", hujson.Int(int64(e.timeout/j.timeoutUnit)))
}

// removeHooks reports whether there were any.
func (j *job) removeHooks(root node) (found bool) {
	for _, e := range j.events {
		ours := func(handler node) bool {
			_, ok := j.programOf(handler, e)
			found = found || ok
			return ok
		}
		root.prune("hooks", func(hooks node) bool {
			return hooks.prune(e.key, func(list node) bool {
				if j.flat {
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

// ownHandlers yields the handlers of e that call planwatchd.
func (j *job) ownHandlers(root node, e event) iter.Seq[node] {
	return func(yield func(node) bool) {
		for _, entry := range root.member("hooks").member(e.key).children() {
			handlers := []node{entry}
			if !j.flat {
				handlers = entry.member("hooks").children()
			}
			for _, handler := range handlers {
				if _, ok := j.programOf(handler, e); ok && !yield(handler) {
					return
				}
			}
		}
	}
}

// programOf returns the planwatchd that a handler calls for e. A command that
// does anything more is somebody's own work, and does not count.
func (j *job) programOf(handler node, e event) (program string, ok bool) {
	word, ok := strings.CutSuffix(handler.member("command").text(), j.hookArguments(e))
	if !ok {
		return "", false
	}
	program, ok = shellUnquote(word)
	return program, ok && j.isOurs(program)
}

func (j *job) hookArguments(e event) string {
	return " hook " + string(j.agent) + " " + e.name
}
