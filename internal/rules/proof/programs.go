package proof

import (
	"path"
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/shell/script"
)

func anyOf(names string) *lazyregexp.Regexp {
	return lazyregexp.New(`^(` + strings.Join(strings.Fields(names), "|") + `)$`)
}

// What programs do with their arguments.
var (
	inspectors = anyOf(`test \[ [ef]?grep rg cat cmp diff ls wc head tail stat jq sort uniq cut tr sed echo printf
		true false exit set dirname basename pwd git file readlink :`)
	shells       = anyOf(`(ba|da|z|k|a)?sh source \.`)
	interpreters = anyOf(`(python|pypy|ruby|perl|php|lua)[\d.]* node(js)? tsx ts-node Rscript pwsh fish tclsh expect
		g?awk elixir julia`)
	// wrappers run the command that follows their own arguments.
	wrappers = anyOf(`env sudo command exec time timeout nice nohup stdbuf xargs xvfb-run setsid flock busybox eval
		npx bunx uvx? poetry pipenv pdm hatch bundle cross-env dotenv coverage find`)
	makes           = anyOf(`g?make`)
	packageManagers = anyOf(`npm pnpm yarn bun`)
	shellCommand    = lazyregexp.New(`^-[a-z]*c$`)
	sourceName      = lazyregexp.New(`\.(go|[cm]?[jt]s)$`)
)

// recipeFiles has the files from which a program takes its commands.
var recipeFiles = map[string][]string{
	"just":   {"justfile", "Justfile", ".justfile"},
	"task":   {"Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml"},
	"rake":   {"Rakefile", "rakefile"},
	"tox":    {"tox.ini", "tox.toml"},
	"nox":    {"noxfile.py"},
	"mage":   {"magefile.go"},
	"invoke": {"tasks.py"},
}

// followCall follows one simple command.
func (t *tracer) followCall(call script.Call, at place) {
	word := strings.TrimPrefix(call.Words[0], `\`)
	program := path.Base(word)
	args := call.Words[1:]
	if strings.ContainsAny(word, "/$") {
		t.followWord(word, at, true)
	} else {
		t.followOnPath(word, at)
	}
	if inspectors.MatchString(program) {
		return
	}
	t.runsCode = true
	switch {
	case shells.MatchString(program):
		t.followShell(call, at)
	case interpreters.MatchString(program):
		t.followInterpreter(call, at)
	case wrappers.MatchString(program):
		t.followWrapped(call, at)
	case makes.MatchString(program):
		t.followMake(args, at)
	case packageManagers.MatchString(program):
		t.followPackage(call, at)
	case recipeFiles[program] != nil:
		t.followRecipes(program, args, at)
	case word == "$": // most often an interpreter, such as $PYTHON
		t.followInterpreter(call, at)
	case (program == "go" || program == "deno") && slices.Contains(args, "run"):
		t.followSources(args, at)
	}
	t.mayBuild = t.mayBuild || !shells.MatchString(program) && !wrappers.MatchString(program)
}

// followOnPath follows a program to the folders that the check itself puts on PATH.
func (t *tracer) followOnPath(program string, at place) {
	for _, value := range at.values {
		if dirs, extendsPath := strings.CutSuffix(value, ":$"); extendsPath {
			for dir := range strings.SplitSeq(dirs, ":") {
				t.followWord(dir+"/"+program, at, true)
			}
		}
	}
}

func (t *tracer) followSources(args []string, at place) {
	for _, arg := range args {
		if sourceName.MatchString(arg) {
			t.followWord(arg, at, false)
		}
	}
}

func (t *tracer) followShell(call script.Call, at place) {
	args := call.Words[1:]
	for i, arg := range args {
		switch {
		case shellCommand.MatchString(arg) && i+1 < len(args):
			t.followScript(args[i+1], at)
			return
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+"):
		case i > 0 && strings.HasPrefix(args[i-1], "-") && strings.HasSuffix(args[i-1], "o"): // -o pipefail
		default:
			t.followWord(arg, at, true)
			return
		}
	}
	if call.Input != "" {
		t.followWord(call.Input, at, true)
	}
}

func (t *tracer) followInterpreter(call script.Call, at place) {
	args := call.Words[1:]
	for i, arg := range args {
		switch {
		case arg == "-m" && i+1 < len(args):
			module := strings.ReplaceAll(args[i+1], ".", "/")
			t.followWord(module+".py", at, false)
			t.followWord(module+"/__main__.py", at, false)
			t.followCall(script.Call{Words: args[i+1:]}, at)
			return
		case slices.Contains([]string{"-c", "-e", "-p", "--eval", "--test", "--check", "-l"}, arg):
			t.followMentions(strings.Join(args, " "), at) // code, tests, or a file that is only read
			return
		case strings.HasPrefix(arg, "-"):
		case i > 0 && slices.Contains([]string{"-W", "-X", "-I", "-r", "-v", "--require", "--import"}, args[i-1]):
			t.followWord(arg, at, false)
		default:
			t.followWord(arg, at, false)
			return
		}
	}
	if call.Input != "" {
		t.followWord(call.Input, at, false)
	}
}

var wrapperArgument = lazyregexp.New(`^(-.*|\w+=.*|[\d.]+[smhd]?|run|exec|\{\}|[A-Z]+)$`)

// followWrapped finds the command in the arguments of a program such as env or timeout.
func (t *tracer) followWrapped(call script.Call, at place) {
	args := call.Words[1:]
	if path.Base(call.Words[0]) == "find" {
		args = args[max(0, slices.Index(args, "-exec")):]
		if !slices.Contains(args, "-exec") {
			return
		}
	}
	for i, arg := range args {
		switch {
		case i > 0 && (args[i-1] == "-C" || args[i-1] == "--directory"):
			at = at.in(arg)
		case i > 0 && slices.Contains([]string{"-u", "--with", "--group", "--extra", "--python"}, args[i-1]):
		case wrapperArgument.MatchString(arg):
			_, value, _ := strings.Cut(arg, "=")
			at.values = append(slices.Clone(at.values), value)
		case strings.Contains(arg, " ") && i == len(args)-1:
			t.followScript(arg, at)
		default:
			if path.Ext(arg) != "" { // uv run check.py
				t.followWord(arg, at, false)
			}
			t.followCall(script.Call{Words: args[i:], Input: call.Input}, at)
			return
		}
	}
}

// options splits arguments into the values of the named options, and the operands.
func options(args []string, names ...string) (values, operands []string) {
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(args[i], "=")
		short := args[i][:min(2, len(args[i]))]
		switch {
		case slices.Contains(names, args[i]) && i+1 < len(args):
			i++
			values = append(values, args[i])
		case hasValue && slices.Contains(names, name):
			values = append(values, value)
		case slices.Contains(names, short):
			values = append(values, args[i][len(short):])
		default:
			operands = append(operands, args[i])
		}
	}
	return values, operands
}

var recipeInclude = lazyregexp.New(`(?m)(?:^import\??|taskfile:|^\s+\w+:)\s+['"]?([\w./-]+\.(?:just|ya?ml))\b`)

// followRecipes follows a task runner whose files we do not parse.
func (t *tracer) followRecipes(program string, args []string, at place) {
	dirs, args := options(args, "-d", "--dir", "--working-directory")
	for _, dir := range dirs {
		at = at.in(dir)
	}
	names, _ := options(args, "-f", "-t", "--justfile", "--taskfile")
	for names = append(names, recipeFiles[program]...); len(names) > 0; names = names[1:] {
		for _, name := range at.paths(names[0]) {
			source := t.definition(name)
			if !t.isFirstVisit("recipes", name) {
				continue
			}
			t.followMentions(source, at)
			for _, include := range recipeInclude.FindAllStringSubmatch(source, -1) {
				names = append(names, include[1])
			}
		}
	}
}
