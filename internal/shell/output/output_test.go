package output_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"planwatchd/internal/shell/output"
)

var update = flag.Bool("update", false, "rewrite the golden file")

type result struct {
	log, why    string
	shown, live []string
}

// follow feeds output in reads of the given size to a command that then fails.
func follow(printed string, size int, env ...string) (r result) {
	c := output.NewCommand(output.NewSecrets(env), 0, func(line string) { r.live = append(r.live, line) })
	var log bytes.Buffer
	for read := range slices.Chunk([]byte(printed), size) {
		log.Write(c.Feed(read))
	}
	log.Write(c.Finish())
	r.log = log.String()
	r.shown, r.why = c.Failure()
	return r
}

func realOutputs(tb testing.TB) (names []string, outputs map[string]string) {
	tb.Helper()
	outputs = map[string]string{}
	paths, _ := filepath.Glob("testdata/tools/*.txt")
	for _, path := range paths {
		printed, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		names = append(names, filepath.Base(path))
		outputs[filepath.Base(path)] = string(printed)
	}
	return names, outputs
}

func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestRealToolsFailures(t *testing.T) {
	const golden = "testdata/failures.golden"
	var got strings.Builder
	names, outputs := realOutputs(t)
	for _, name := range names {
		r := follow(outputs[name], 4096)
		fmt.Fprintf(&got, "%s: %s\n  │ %s\n", name, r.why, strings.Join(r.shown, "\n  │ "))
	}
	if *update {
		if err := os.WriteFile(golden, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(golden); got.String() != string(want) {
		t.Errorf("%s differs: run with -update, and read the diff", golden)
	}
}

func TestTheReasonIsFoundAmongPassingTestsThatTalkOfErrors(t *testing.T) {
	passing := numbered("=== RUN   TestError%[1]d\nerror: expected\npanic: caught\na.go:1:2: bad\n--- PASS: TestError%[1]d (0.00s)\n", 300)
	names, outputs := realOutputs(t)
	for _, name := range names {
		want := follow(outputs[name], 4096).why
		after := passing
		if name == "make-own-message.txt" { // only being last marks its message
			after = ""
		}
		if got := follow(passing+outputs[name]+after, 7).why; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestReasons(t *testing.T) {
	for _, c := range []struct{ printed, want string }{
		{"", ""},
		{"one\ntwo", "two"},
		{"+ ./compare\n3 files differ\n+ exit 3\n", "3 files differ"},
		{"error: no disk\n" + numbered("cleaning %d\n", 5000), "error: no disk"},
		{"error: retrying\n" + numbered("step %d\n", 50) + "fatal: gave up\nerror: so did we\n", "fatal: gave up"},
		{"found 0 errors\nwarning: error: unused\nnot formatted\n", "not formatted"},
		{"✓ handles error: timeout\nok 2 - error is shown\ntest error ... ok\n", ""},
		{"TypeError: logged\nTests:  2 passed, 2 total\ncoverage is too low\n", "coverage is too low"},
		{"no database\nexit status 1\nFAIL\tshop/db\t0.1s\nok  \tshop/ok\t0.1s\nFAIL\n", "FAIL shop/db: no database"},
		{"not ok 1 - later # TODO\nnot ok 2 - now\n", "now"},
	} {
		if got := follow(c.printed, 4096).why; got != c.want {
			t.Errorf("%.80q: got %q, want %q", c.printed, got, c.want)
		}
	}
}

func TestLinesAreWhatATerminalWouldLeave(t *testing.T) {
	for _, c := range []struct{ name, printed, want string }{
		{"CRLF", "a\r\nb\r\r\n\r\nc", "a\nb\nc\n"},
		{"return first", numbered("\r%d%%", 101) + "\ndone\n", "100%\ndone\n"},
		{"return last", numbered("%d%%\r", 101), "100%\n"},
		{"backspace", "get " + numbered("%3d%%\b\b\b\b", 101) + "\n", "get 100%\n"},
		{"backspace over a wide character", "a⠋\b⠙\bb\n", "ab\n"},
		{"cursor left", "get " + numbered("%3d%%\x1b[4D", 101) + "\n", "get 100%\n"},
		{"column", numbered("\x1b[2K\x1b[1G%d%%", 101) + "\n", "100%\n"},
		{"saved cursor", "\x1b7" + numbered("\x1b8%d%%", 101) + "\n", "100%\n"},
		{"cursor up", numbered("\x1b[A\x1b[2K%d%%\n", 101) + "a\nb\nc\n", "100%\na\nb\nc\n"},
		{"two bars", "a\nb\n" + numbered("\x1b[2Aa%[1]d\nb%[1]d\n", 101) + "done\n", "a\nb\na100\nb100\ndone\n"},
		{"up and down", "a\nb\n" + numbered("\x1b[2A\ra%d\r\x1b[2B", 101), "a\nb\na100\n"},
		{"lines above a bar", "bar\n" + numbered("\x1b[1A\x1b[Jline %[1]d\nbar %[1]d\n", 3), "bar\nline 0\nline 1\nline 2\nbar 2\n"},
		{"colours, titles and links", "\x1b[1;31ma\x1b(B\x1b[m\x1b]0;title\ab\x1b]8;;x\x1b\\c\n", "abc\n"},
		{"an unfinished sequence", "a\x1b]0;\nb\n", "a\nb\n"},
		{"other controls", "a\x00\tb\xff\n", `a\x00    b\xff` + "\n"},
	} {
		for _, size := range []int{1, 3, 4096} {
			if got := follow(c.printed, size).log; got != c.want {
				t.Errorf("%s in reads of %d: got %.200q, want %q", c.name, size, got, c.want)
			}
		}
	}
}

func TestALineIsLoggedAndARedrawShownAsSoonAsItIsRead(t *testing.T) {
	var live string
	c := output.NewCommand(output.NewSecrets(nil), 0, func(line string) { live = line })
	if log := string(c.Feed([]byte("start\n1%\r2%\r3"))); log != "start\n" || live != "2%" {
		t.Errorf("logged %q and showed %q", log, live)
	}
}

func TestALongLogKeepsItsStartItsEndAndTheLinesAroundAFailure(t *testing.T) {
	noise := numbered("error: expected %d "+strings.Repeat("x", 1000)+"\n", 12000)
	r := follow("start\n"+noise+"before\n--- FAIL: TestX (0s)\n    x_test.go:1: wrong\n--- PASS: TestY (0s)\n"+noise+"end\n", 4096)
	for _, want := range []string{"start\n", "before\n--- FAIL: TestX (0s)\n    x_test.go:1: wrong\n", " lines left out\n", "x\nend\n"} {
		if !strings.Contains(r.log, want) {
			t.Errorf("the log lacks %q", want)
		}
	}
	if len(r.log) > 11<<20 || r.why != "TestX: x_test.go:1: wrong" {
		t.Errorf("%d bytes, and the reason %q", len(r.log), r.why)
	}
}

func TestAFloodIsBounded(t *testing.T) {
	if got, want := follow(strings.Repeat("y\n", 5000)+"end\n", 4096).log, strings.Repeat("y\n", 1000)+"… 4000 lines left out\nend\n"; got != want {
		t.Errorf("got %d bytes, want %d", len(got), len(want))
	}
	c := output.NewCommand(output.NewSecrets(nil), output.MaxLogBytes/2, nil)
	if n := len(c.Feed([]byte(numbered("--- FAIL: Test%d\nerror: x\n", 20000)))) + len(c.Finish()); n > 200<<10 {
		t.Errorf("a full log took %d bytes more", n)
	}
}

func TestRedaction(t *testing.T) {
	for _, c := range []struct{ env, text, want string }{
		{"MY_TOKEN=hunter2", "xhunter2x", "x*x"},
		{"DB_PASS=hunter2 mysql_pwd=swordfish", "hunter2 swordfish", "* *"},
		{"PWD=/srv/app OLDPWD=/srv/old INIT_PWD=/srv/app BYPASS=always", "/srv/app /srv/old always", ""},
		{"A_KEY=abcdefgh B_KEY=efghijkl", "abcdefghijkl", "*"},
		{"A_KEY=first-line\r\nsecond-line", "second-line", "*"},
		{"DB_PASS=p@ss/word", "p%40ss%2Fword p%40ss%2fword", "* *"},
		{"DB=pg://u:p%40ss%21x@h/d", "p@ss!x p%40ss%21x", "* *"},
		{"OPTS=-Da=x://u:first1@h,y://u:second2@h", "first1 second2", "* *"},
		{"DB=jdbc:pg://h/d?user=u&password=hunter%32&ssl=1", "password=hunter%32&ssl=1 hunter2", "password=*&ssl=1 *"},
		{"DB=Server=h;Password=hunter2; GPG_PASSPHRASE=swordfish", "hunter2 swordfish", "* *"},
		{"DB_PASS=x7k2", "x7k2, not ax7k2b", "*, not ax7k2b"},
		{"DB_PASS=1", "1 test, DB_PASS=1", "1 test, DB_PASS=*"},
		{"DB_PASS=test MAX_TOKENS=4096 SORT_KEY=name USE_TOKEN=true", "go test 4096 name true", ""},
		{"DB=postgres://postgres:postgres@h", "postgres is down: postgres://postgres:postgres@h", "postgres is down: postgres://postgres:*@h"},
		{"", "redis://:a@h https://me@x.example:p@ss@h/a@b 'pg://u:a/b#c@h'", "redis://:*@h https://me@x.example:*@h/a@b 'pg://u:*@h'"},
		{"", "http://h:4873/@scope/a http://[::1]:80/@a ssh://git@h:22/a http://h/a:b@c file://C:/a@b docker://a:b@sha256:0 http://h:80 a@b", ""},
	} {
		want := strings.ReplaceAll(c.want, "*", "[redacted]")
		if want == "" {
			want = c.text
		}
		if got := output.NewSecrets(strings.Split(c.env, " ")).Redact(c.text); got != want {
			t.Errorf("with %s: got %q, want %q", c.env, got, want)
		}
	}
}

func TestASecretIsRedactedWhereverItFalls(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	forms := []string{"QQQQ-ZZZZ", "QQ\x1b[1;31mQQ-Z\x1b[0mZZZ", " pg://user:ZZQQZZ@host "}
	for range 200 {
		var printed strings.Builder
		for printed.Len() < 30<<10 {
			printed.WriteString(strings.Repeat("é", random.IntN(12)) + forms[random.IntN(len(forms))])
		}
		printed.WriteString([]string{"", "\n", "\rx"}[random.IntN(3)])
		r := follow(printed.String(), 1+random.IntN(5000), "A_TOKEN=QQQQ-ZZZZ")
		if all := fmt.Sprint(r); strings.ContainsAny(all, `QZ\`) {
			t.Fatalf("a secret or a character was split at %d", strings.IndexAny(all, `QZ\`))
		}
	}
}

func TestAnyOutputBecomesSafeLines(t *testing.T) {
	pieces := strings.Split("\n|\n|\r|\b|\x1b|\x1b[A|\x1b[300A|\x1b[2B|\x1b[J|\x1b[9G|\x1b[2K|é|\xff| |:|://|@|ms)|✖ |● |FAIL |FAIL\t|--- FAIL: |not ok |panic: |npm error |at |Error: |a.go:1: |File \"|\", line |=== RUN |_", "|")
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		var printed strings.Builder
		for range 60 {
			printed.WriteString(pieces[random.IntN(len(pieces))])
		}
		r := follow(printed.String(), 1+random.IntN(40))
		all := fmt.Sprint(r)
		if !utf8.ValidString(all) || strings.ContainsAny(all, "\x1b\r\b") || utf8.RuneCountInString(r.why) > 200 || len(r.shown) > 12 {
			t.Fatalf("%q gave %q", printed.String(), all)
		}
	}
}

func BenchmarkThroughput(b *testing.B) {
	secrets := output.NewSecrets([]string{"A_TOKEN=0123456789abcdef", "DB=pg://u:made-up-pw@h"})
	for name, printed := range map[string]string{
		"silent": "",
		"yes":    strings.Repeat("y\n", 1<<19),
		"suite":  numbered("=== RUN   TestCase%[1]d\n    a_test.go:12: step %[1]d\n--- PASS: TestCase%[1]d (0.00s)\n", 10000),
		"build":  numbered("cc -O2 -Wall -Iinclude -c src/module%[1]d.c -o build/module%[1]d.o\n", 15000),
		"bar":    numbered("\r\x1b[32m[=========>      ]\x1b[0m %d", 30000),
	} {
		b.Run(name, func(b *testing.B) {
			data := []byte(printed)
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				c := output.NewCommand(secrets, 0, nil)
				for read := range slices.Chunk(data, 4096) {
					c.Feed(read)
				}
				c.Finish()
			}
		})
	}
}
