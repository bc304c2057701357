package proof

import (
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
)

// A makefile is as much of one, with its includes, as tells which commands a target runs.
type makefile struct {
	variables map[string]string
	rules     map[string]*rule
	first     string // the default goal
}

type rule struct{ needs, recipe []string }

var (
	makeInclude    = lazyregexp.New(`^\s*[-s]?include\s+(.*)`)
	makeAssignment = lazyregexp.New(`^(?:export\s+|override\s+)?([\w.-]+)\s*([:?+!]*)=\s*(.*)`)
	makeRule       = lazyregexp.New(`^([^:#\t][^:#]*)::?([^;#]*)(?:;(.*))?`)
	makeVariable   = lazyregexp.New(`\$\$|\$[({][\w.-]+[)}]`)
	makeFunction   = lazyregexp.New(`\$[({](?:wildcard|shell) ([^(){}]*)[)}]`)
)

func (t *tracer) followMake(args []string, at place) {
	dirs, args := options(args, "-C", "--directory")
	for _, dir := range dirs {
		at.dirs = at.paths(dir)
	}
	names, args := options(args, "-f", "--file", "--makefile")
	if len(names) == 0 {
		names = []string{"GNUmakefile", "makefile", "Makefile"}
	}
	if !t.isFirstVisit(slices.Concat([]string{"make"}, at.dirs, names, args)...) {
		return
	}
	t.mayBuild = true
	builtIn := map[string]string{"MAKE": "make", "CURDIR": ".", "CC": "cc", "CXX": "c++", "AR": "ar", "RM": "rm"}
	m := &makefile{variables: builtIn, rules: map[string]*rule{}}
	t.readMakefiles(m, names, at, map[string]bool{})
	goals := slices.DeleteFunc(args, func(arg string) bool {
		return wrapperArgument.MatchString(arg) && m.rules[arg] == nil // an option or a variable
	})
	if len(goals) == 0 {
		goals = []string{m.first}
	}
	for _, goal := range goals {
		t.followTarget(m, goal, at)
	}
}

func (t *tracer) readMakefiles(m *makefile, names []string, at place, read map[string]bool) {
	for _, name := range names {
		for _, pattern := range at.paths(name) {
			for _, file := range t.matches(pattern) {
				if !read[file] && !strings.HasSuffix(file, ".d") { // the compiler writes those
					read[file] = true
					m.read(t.definition(file), func(included []string) { t.readMakefiles(m, included, at, read) })
				}
			}
		}
	}
}

func (m *makefile) read(source string, include func(names []string)) {
	var open []*rule
	for line := range strings.SplitSeq(strings.ReplaceAll(source, "\\\n", " "), "\n") {
		if command, isRecipe := strings.CutPrefix(line, "\t"); isRecipe {
			for _, r := range open {
				r.recipe = append(r.recipe, command)
			}
		} else if found := makeInclude.FindStringSubmatch(line); found != nil {
			include(strings.Fields(m.expand(found[1])))
		} else if found := makeAssignment.FindStringSubmatch(line); found != nil {
			m.assign(found[1], found[2], found[3])
		} else if found := makeRule.FindStringSubmatch(line); found != nil {
			open = m.addRules(found[1], found[2], found[3])
		}
	}
}

func (m *makefile) assign(name, operator, value string) {
	if operator == "+" {
		value = m.variables[name] + " " + value
	}
	m.variables[name] = value
	if name == ".DEFAULT_GOAL" {
		m.first = strings.TrimSpace(value)
	}
}

func (m *makefile) addRules(targets, needs, command string) (added []*rule) {
	for target := range strings.FieldsSeq(m.expand(targets)) {
		if m.rules[target] == nil {
			m.rules[target] = &rule{}
		}
		if m.first == "" && !strings.HasPrefix(target, ".") {
			m.first = target
		}
		r := m.rules[target]
		r.needs = append(r.needs, strings.Fields(m.expand(needs))...)
		r.recipe = append(r.recipe, command)
		added = append(added, r)
	}
	return added
}

// expand fills in the variables that the makefile sets, and leaves a shell's variable for any other.
func (m *makefile) expand(s string) string {
	const (
		deepest = 5
		longest = 64 << 10
	)
	for depth := 0; depth < deepest && len(s) < longest; depth++ {
		s = makeVariable.ReplaceAllStringFunc(s, func(reference string) string {
			if value, found := m.variables[strings.Trim(reference, "$(){}")]; found {
				return value
			} else if reference == "$$" {
				return reference
			}
			return "$unknown"
		})
	}
	return strings.ReplaceAll(makeFunction.ReplaceAllString(s, "$1"), "$$", "$")
}

func (t *tracer) followTarget(m *makefile, target string, at place) {
	r := m.rules[target]
	if r == nil {
		return
	}
	delete(m.rules, target) // once is enough
	for _, need := range r.needs {
		t.followTarget(m, need, at)
	}
	needs := strings.Join(r.needs, " ")
	first, _, _ := strings.Cut(needs, " ")
	automatic := strings.NewReplacer("$<", first, "$^", needs, "$@", target)
	for _, command := range r.recipe {
		t.followScript(strings.TrimLeft(automatic.Replace(m.expand(command)), "@+- \t"), at)
	}
}
