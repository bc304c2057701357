// Package agent holds what we know of each coding agent, as data: its
// environment variables, hooks, payloads, answers and settings files. It does no I/O.
//
// To add an agent, write its profile in a file of its own and list it in
// Profiles. Other code reads a profile's fields, and never compares its name.
package agent

import "strings"

// Name names a coding agent, as the command line does.
type Name string

// Profiles returns every agent's profile. Help text lists them in this order.
func Profiles() []Profile {
	return []Profile{
		claude(),
		codex(),
		gemini(),
		copilot(),
		opencode(),
		cursor(),
	}
}

// Find returns the named agent's profile, or the zero one and false.
func Find(name Name) (Profile, bool) {
	for _, profile := range Profiles() {
		if profile.Name == name {
			return profile, true
		}
	}
	return Profile{}, false
}

// Names returns every agent's name.
func Names() []Name {
	var names []Name
	for _, profile := range Profiles() {
		names = append(names, profile.Name)
	}
	return names
}

// Join lists names with commas between them.
func Join(names []Name) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = string(name)
	}
	return strings.Join(words, ", ")
}

// Choices lists every agent's name for a sentence, as in "a, b or c".
func Choices() string {
	names := Names()
	last := len(names) - 1
	return Join(names[:last]) + " or " + string(names[last])
}
