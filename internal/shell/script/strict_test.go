package script

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/plan"
)

func needs(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// execute runs text in an empty folder, and returns its status, output and errors.
func execute(t *testing.T, shell, text string) (status int, output, errors string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, shell, "-c", text)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = t.TempDir(), &stdout, &stderr, time.Second
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), strings.Join(strings.Fields(stdout.String()), " "), stderr.String()
}

type outcome struct {
	text   string
	status int
	output string
}

// expect runs each text in bash and, unless it needs that, in dash.
func expect(t *testing.T, purpose Purpose, cases []outcome) {
	t.Helper()
	for shell, fence := range map[string]string{"dash": "", "bash": "bash"} {
		t.Run(shell, func(t *testing.T) {
			needs(t, shell)
			for _, c := range cases {
				p := Prepare(plan.Command{Text: c.text, Fence: fence}, purpose)
				if !onlyInserts(c.text, p.Text) {
					t.Errorf("%q became %q", c.text, p.Text)
				}
				if shell == "dash" && p.Shell == Bash {
					continue
				}
				if status, output, errors := execute(t, shell, p.Text); status != c.status || output != c.output {
					t.Errorf("%q gave %d %q, want %d %q\n%s\n%s", c.text, status, output, c.status, c.output, p.Text, errors)
				}
			}
		})
	}
}

func onlyInserts(written, prepared string) bool {
	rest := written
	for i := range len(prepared) {
		if rest != "" && rest[0] == prepared[i] {
			rest = rest[1:]
		}
	}
	return rest == "" && strings.Count(written, "\n") == strings.Count(prepared, "\n")
}

func TestAScriptStopsAtTheFirstLineThatFails(t *testing.T) {
	expect(t, Work, []outcome{
		{"echo a\n(exit 7)\necho b", 7, "a"},
		{"false && echo a\necho b", 1, ""},
		{"true &&\n  false # why\n\necho b", 1, ""},
		{"false;\necho b", 1, ""},
		{"false \\\n  x\necho b", 1, ""},
		{"! true\necho b", 1, ""},
		{"x=$(false)\necho b", 1, ""},
		{"x=`echo \\`false\\`; false`\necho b", 1, ""},
		{"echo é 'x\ny' \"$(echo z)\"\nfalse\necho b", 1, "é x y z"},
		{"false; echo a", 0, "a"},
		{"false; echo a\necho b", 0, "a b"},
		{"false || echo a\necho b", 0, "a b"},
		{"# only a comment\n", 0, ""},
		{"cat <<EOF\nfalse\na | tail\nEOF\nfalse\necho b", 1, "false a | tail"},
		{"false <<-'EOF' >f\n\t$?\n\tEOF\necho b", 1, ""},
		{"cat <<A && cat <<B\na\nA\nb\nB\necho c", 0, "a b c"},
		{">f\necho a", 0, "a"},
		{"f() {\n false\n echo a\n}\nf\necho b", 1, ""},
		{"f() {\n false\n echo a\n}\nf || echo c\necho b", 0, "c b"},
		{"for i in 1 2; do\n echo $i\n [ $i = 2 ]\ndone", 1, "1"},
		{"for i in 1 2; do echo $i; [ $i = 2 ]; done\necho b", 0, "1 2 b"},
		{"for i in 1 2; do\n [ $i = 2 ] && break\n echo $i\ndone\necho b", 0, "1 b"},
		{"for i in 1 2; do\n grep -qs x f && { echo found; exit 1; }\ndone\necho b", 0, "b"},
		{"echo a | while read -r x; do\n false\n echo $x\ndone\necho b", 1, ""},
		{"if false\nthen\n echo a\nelse\n false\n echo c\nfi\necho b", 1, ""},
		{"until\n false\n true\ndo\n :\ndone\necho b", 0, "b"},
		{"case a in\n a) false ;;\nesac\necho b", 1, ""},
		{"(\n false\n echo a\n) || echo c\necho b", 0, "c b"},
		{"{\n true\n false\n} || echo c\necho b", 0, "c b"},
		{"{\n false\n echo a\n} && echo c", 1, ""},
		{"false &\nwait\necho b", 0, "b"},
		{"(exit 3) &\nwait $!\necho b", 3, ""},
		{"[ -d x ] && rm -r x\necho b", 0, "b"},
		{"[ -d . ] && ! true && echo a\necho b", 1, ""},
		{"[ -d . ] && echo a | tail -1\necho b", 0, "a b"},
		{"[ -d x ] && [ -d . ]\necho b", 1, ""},
		{"n=0\n((n++))\necho $n", 0, "1"},
		{"[[ a == b ]]\necho b", 1, ""},
		{"time false\necho b", 1, ""},
		{"mkdir d\ncd $_\nbasename $PWD", 0, "d"},
		{"f() {\n echo a | head -1\n echo b\n false | cat\n echo c\n}\nexport -f f\nbash -c f", 1, "a b"},
		{"set -x\necho a\n(exit 7)\necho b", 7, "a"},
		{"trap 'echo $?' EXIT\n(exit 4)\necho b", 4, "4"},
		{"set -eu\nf() { false; echo a; }\nf\necho b", 1, ""},
		{"false\necho $?", 0, "1"},
		{"set +e\nfalse\necho b", 0, "b"},
		{"set +o errexit\nfalse | tail -1", 0, ""},
		{"echo a\nfalse\necho (", 2, "a"},
	})
	expect(t, Check, []outcome{
		{"[ -d x ] && echo a\necho b", 1, ""},
		{"[ -d x ] && exit 1\necho b", 0, "b"},
	})
}

func TestAPipelineThatEndsInAFilterFailsIfAnEarlierStageDid(t *testing.T) {
	expect(t, Work, []outcome{
		{"sh -c 'echo a; exit 3' 2>&1 | tail -5", 3, "a"},
		{"sh -c 'echo a; echo b; exit 3' | head -5", 3, "a b"},
		{"sh -c 'printf partial >&2; exit 3' | head", 3, ""},
		{"echo a|false|cat|tee f", 1, ""},
		{"exit 5 | /bin/cat", 5, ""},
		{"echo a | cat missing", 1, ""},
		{"echo a | tee f >/dev/null && cat f", 0, "a"},
		{"false | tail -1 && echo a", 1, ""},
		{"false | tail -1 || echo a", 0, "a"},
		{"! false | tail -1", 0, ""},
		{"if false | cat; then echo a; else echo b; fi", 0, "b"},
		{"false |\n  # why\n  cat\necho b", 1, ""},
		{"x=$(false | tail -1)\necho b", 1, ""},
		{"x=$(echo a | head -1); echo $x", 0, "a"},
		{"cat <<EOF | head -1\na\nb\nEOF\necho c", 0, "a c"},
		{"<<EOF cat | tee f\na\nEOF", 0, "a"},
		{"{\n false\n echo a\n} | tee f", 1, ""},
		{"(false | cat) | head", 1, ""},
		{"set -eu; { false; echo a; } | cat", 1, ""},
		{"set -eu; yes | head -1; echo b", 0, "y b"},
		{"IFS=0; echo a | head", 0, "a"},
		{"exec 9>f; echo a >&9 | cat; cat f", 0, "a"},
		{"sh -c 'kill -KILL $$' | cat", 137, ""},
		{"sh -c 'echo a >&2; exit 3' |& head", 3, "a"},
		{"time false | cat", 1, ""},
		{"yes | head -1", 0, "y"},
		{"yes 2>&1 | cat | head -1", 0, "y"},
		{"trap '' PIPE; yes | head -1", 0, "y"},
		{"mkfifo p; sh -c 'cat p >/dev/null & echo a' | head -1; echo >p", 0, "a"},
		{"echo a | grep b | head", 0, ""},
		{"echo a >f; cmp f /dev/null | cat; diff f /dev/null | tail -0", 0, ""},
		{"grep a missing | head", 2, ""},
		{"git() { return 1; }; git --no-pager -C . grep a | head", 0, ""},
		{"git() { return 1; }; git -C diff push | head", 1, ""},
		{"curl() { echo a; return 23; }; curl -s | head -1", 0, "a"},
		{"curl() { return 23; }; curl -s | tail -1", 23, ""},
		{"curl() { return 7; }; curl -s | head -1", 7, ""},
		{"false | grep -c a | cat", 1, "0"},
		{"{ echo a; false; } | grep a", 0, "a"},
		{"false | cat &\nwait $!", 0, ""},
		{"false | cat; echo $?", 0, "0"},
		{"set -o pipefail; yes | head -1", 141, "y"},
	})
	expect(t, Check, []outcome{{"echo a | grep b | head", 1, ""}, {"yes | grep y | head -1", 0, "y"}})
}

func TestACheckRunsToItsEndThoughAFilterQuitsEarly(t *testing.T) {
	const suite = "sh -c 'seq 100000 && exit 3'" // more than a pipe holds
	expect(t, Work, []outcome{{suite + " | head -1", 0, "1"}})
	expect(t, Check, []outcome{
		{suite + " | head -1", 3, "1"},
		{suite + " 2>&1 | cat | head -2 | tail -1", 3, "2"},
		{suite + " |& head -1", 3, "1"},
		{suite + " | sed -n '1{p;q;}'", 3, "1"},
		{suite + " | grep -m1 2 | cat", 3, "2"},
		{"yes | " + suite + " | head -1", 3, "1"},
		{"x=$(" + suite + " | head -1)", 3, ""},
		{"set -eux; " + suite + " | head -1", 3, "1"},
		{"while :; do " + suite + " || exit 4; done | head -1", 4, "1"},
		{"sh -c 'echo broken pipe >&2; exit 3' | head", 3, ""},
		{"{ seq 100000 && touch f; } | head -1 && ls", 0, "1 f"},
		{"mkfifo p; sh -c 'cat p & echo a' | head -1; echo >p", 0, "a"},
		{"seq 3 | head -1 | grep 1", 0, "1"},
	})
}

func TestACheckStillCutsOffWhatNeverEnds(t *testing.T) {
	const growing = "echo a >f; (while echo a >>f; do sleep .05; done) >/dev/null 2>&1 & trap \"kill $!\" EXIT; "
	expect(t, Check, []outcome{
		{"yes | head -1", 0, "y"},
		{"trap '' PIPE; yes | tr y n | head -1", 0, "n"},
		{"yes | head -100000 | head -1", 0, "y"},
		{"tr -dc a </dev/urandom | head -c 2", 0, "aa"},
		{"cat /dev/zero | base64 | head -c 2", 0, "AA"},
		{"while true; do echo a; done | head -1", 0, "a"},
		{growing + "tail -f f | head -1", 0, "a"},
		{growing + "timeout 50 tail -n1 --follow=name f | head -1", 0, "a"},
	})
}

func TestAProgramThatComplainsOfABrokenPipeHasNotFailed(t *testing.T) {
	for program, cases := range map[string][]outcome{
		"python3": {
			{`python3 -c 'while 1: print(1)' | head -1`, 0, "1"},
			{`python3 -E -c 'while 1: print(1)' 2>&1 | head -1`, 0, "1"},
			{`python3 -c 'print(1); exit(1)' | head -5`, 1, "1"},
		},
		"node": {
			{`node -e 'setInterval(() => process.stdout.write("1\n"), 1)' | head -1`, 0, "1"},
			{`node -e 'console.log("1\n2"); process.exitCode = 1' | head -1`, 1, "1"},
		},
		"xargs": {{`echo 1 | xargs yes | sed 1q`, 0, "1"}},
	} {
		t.Run(program, func(t *testing.T) {
			needs(t, program)
			expect(t, Work, cases)
		})
	}
}

func TestMessagesAndTheParentStayAsWritten(t *testing.T) {
	const text = "echo $PPID $0 $# | head\ntrue\nsh -c 'echo a; true >&8 || true >&9' | cat || :\nno-such-program | head || :\nno-such-program"
	for shell, fence := range map[string]string{"dash": "", "bash": "bash"} {
		needs(t, shell)
		wantStatus, wantOutput, wantErrors := execute(t, shell, text)
		status, output, errors := execute(t, shell, Prepare(plan.Command{Text: text, Fence: fence}, Work).Text)
		if status != wantStatus || output != wantOutput || errors != wantErrors {
			t.Errorf("%s gave %d %q %q, want %d %q %q", shell, status, output, errors, wantStatus, wantOutput, wantErrors)
		}
	}
}

func TestATraceShowsOnlyTheAuthorsCommands(t *testing.T) {
	const text = "set -eux\necho a | tail -1\nyes | head -1\nfalse | cat\necho b"
	for shell, fence := range map[string]string{"dash": "", "bash": "bash"} {
		needs(t, shell)
		status, output, trace := execute(t, shell, Prepare(plan.Command{Text: text, Fence: fence}, Work).Text)
		if status != 1 || output != "a y" || strings.Count(trace, "\n") != 6 {
			t.Errorf("%s gave %d %q, and traced\n%s", shell, status, output, trace)
		}
	}
}

func FuzzPrepare(f *testing.F) {
	for _, seed := range []string{"a | head\nb", "f() {\n[ a ] && ! b <<E | tee\nx\nE\n}\nf", "x=$(a |& cat)\ntime ((n++))\n`b`\nc"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c := plan.Command{Text: text, Form: plan.Explicit}
		cannotFail(c)
		looksLikeCommand(text, func(string) bool { return true })
		if p := Prepare(c, Work); !onlyInserts(text, p.Text) {
			t.Errorf("%q became %q", text, p.Text)
		}
	})
}

func BenchmarkPreparePlainCommand(b *testing.B) {
	for b.Loop() {
		Prepare(plan.Command{Text: "go test -count=1 ./..."}, Work)
	}
}
