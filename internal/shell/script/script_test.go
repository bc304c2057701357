package script

import (
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/plan"
)

func TestShellFor(t *testing.T) {
	for want, texts := range map[Shell][]string{
		Bash: {
			"make &> log", "make &>> log", "make >& log", "a |& b", "cat <<< x", "diff <(a) <(b)", "exec {fd}>f", "echo >/dev/tcp/h/1",
			"[[ -f x ]]", "((n > 1))", "echo $'a'", `echo $"a"`, "cp a{,.bak}", "for i in {1..3}; do :; done", "for ((;;)); do :; done",
			"echo -e a", "echo -ne 'a'", "[ a == b ]", `test "$a" == b`, "echo $RANDOM", "echo $((RANDOM % 3))", "echo $((2**3))", "echo $((i++))",
			"set -o pipefail", "set -euo pipefail\nmake", "source x", "A=1 source x", "cd a && source x", "pushd a", "shopt -s globstar", "declare -i a",
			"a=(1 2)", "a+=b", "echo ${a:1}", "echo ${a/b/c}", "echo ${a^^}", "echo ${!a}", "function f { :; }", "my-f() { :; }",
			"read -n1 a", "printf -v a b", "trap x ERR", "time make", "time make | cat", "export -f f", "echo $(source x)", "#!/usr/bin/env bash\nmake",
			"case a in a) b ;& esac", "echo $UID", "mkdir d && cd $_", "ulimit -u 99", "cat <<E\n$RANDOM\nE",
		},
		Sh: {
			"", "make", ". ./x", "make > log 2>&1", "a & b", "echo '[[ &> {a,b} $RANDOM'", `echo "{a,b}"`, "find . -exec rm {} +", "git log @{u}..",
			"echo source", "echo -n a", "echo --help", "grep -e a", "[ a = b ]", "echo $((1 + $#)) ${a:-b} ${a%b} ${#a}", "export A=b", "f() { local a; }",
			"read -r a", "set -eu", "time -v make", "time -v make | cat", "UID=1; echo $UID", "cat <<'E'\n$RANDOM\nE", "echo (", "echo >&2 a", "make # &> x",
		},
	} {
		for _, text := range texts {
			if got := ShellFor(plan.Command{Text: text}); got != want {
				t.Errorf("%q: %s", text, got)
			}
		}
	}
}

func TestACommandThatNeedsAMissingBashIsRefused(t *testing.T) {
	commands := []plan.Command{{Text: "make", Fence: "sh"}, {Text: "make all", Fence: "bash"}}
	none := func(string) bool { return false }
	err := CheckShells(slices.Values(commands), none)
	if !fault.Is(err, fault.Unsupported) || !strings.Contains(err.Error(), `"make all" needs bash for its bash fence`) {
		t.Errorf("got %v", err)
	}
	if CheckShells(slices.Values(commands[:1]), none) != nil || CheckShells(slices.Values(commands), func(p string) bool { return p == "bash" }) != nil {
		t.Error("refused what can run")
	}
}

func TestAValueThatIsASentenceIsProse(t *testing.T) {
	onPath := func(p string) bool {
		return isOneOf(p, "test", "make", "touch", "git", "cp", "diff", "npm", "file", "go")
	}
	for text, want := range map[string]bool{
		"test suite passes": false, "make sure it builds": false, "make sure go.mod is tidy": false, "touch up the README": false,
		"file exists": false, "diff is empty": false, "npm test succeeds": false, "test output.": false, "make a new release": false,
		"test passed": false, "test suite green": false, "file uploaded": false, "diff empty": false,
		"file README": true, "diff expected received": true, "touch created": true,
		"source code compiles": false, "[[ note ]]": false,
		"make clean all": true, "test -e verified": true, "touch undone": true, "cp a b": true, "git add .": true, "go vet ./...": true,
		"npm run build": true, "touch the.txt is": true, "git commit -m 'fix the bug'": true, "make it && make that": true,
		"[[ -f x ]]": true, "diff <(make a) b": true, "source env && make": true, "time make": true,
	} {
		if got := IsCommand(plan.Command{Text: text, Form: plan.Bare}, onPath); got != want {
			t.Errorf("%q: %v", text, got)
		}
	}
	for form, want := range map[plan.Form]bool{plan.Label: true, plan.Explicit: true, plan.Prose: false, plan.Nothing: false, plan.Absent: false} {
		if got := IsCommand(plan.Command{Text: "touch up the README", Form: form}, onPath); got != want {
			t.Errorf("form %d: %v", form, got)
		}
	}
}

func TestChecksThatCannotFail(t *testing.T) {
	for text, want := range map[string]bool{
		"true": true, ":": true, "echo ok": true, "x || true": true, "x; echo done": true, "exit 0": true, "x &": true, "x; exit 0": true,
		"x && echo ok || echo bad": true, "if x; then echo ok; else echo bad; fi": true, "x; echo $?": true, "x\necho $?": true,
		"(x || :) >/dev/null 2>&1": true, "x | wc -l": true, "echo a | cat": true, "# nothing": true,
		"x": false, "x && echo ok": false, "x\necho done": false, "x | tail": false, "x || exit 1; echo ok": false, "set -e; x; echo ok": false,
		"! true": false, "echo ${A:?}": false, "echo a > f": false, "x || y": false, "x; exit $?": false, "echo a | grep b": false, "echo (": false,
	} {
		if got := cannotFail(plan.Command{Text: text, Form: plan.Explicit}); got != want {
			t.Errorf("%q: %v", text, got)
		}
	}
}
