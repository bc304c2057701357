package workcopy

import (
	"strings"
	"testing"

	"planwatchd/internal/rules/landing"
	"planwatchd/internal/work/delta"
)

func TestWhatLands(t *testing.T) {
	for _, c := range []struct{ name, setup, agent, text, want string }{
		{"edits", "", "echo 2 >> src/a.c; chmod +x src/b.c; rm notes.txt; mkdir -p d/e; ln -s src l; commit", "", "+d +d/e +l -notes.txt ~src/a.c ~src/b.c"},
		{"only touched", "", "touch src/a.c .env; cp notes.txt n; mv n notes.txt", "", ""},
		{"git's own undoing", "mkdir -p empty/a", "git stash -qu; git reset -q --hard; git clean -qfd", "", ""},
		{"a named empty folder", "mkdir empty", "rmdir empty", "Remove empty/", "-empty"},
		{"a folder with an empty one", "mkdir src/empty", "rm -r src", "", "-src -src/a.c -src/b.c -src/empty"},
		{"a new ignored file", "", "echo l > new.log", "", "+new.log:ignored"},
		{"an old ignored file", "", "echo 2 > .env", "", "| .env old_ignored"},
		{"a named ignored file", "", "echo 2 > .env", "Set the key in .env", "~.env:ignored"},
		{"no longer ignored", "", "rm .gitignore .env; echo 2 > new.log", "", "-.gitignore +new.log:ignored | .env old_ignored"},
		{"newly ignored", "", "echo 'dist\nnotes.txt' >> .gitignore; mkdir dist; echo d > dist/d; echo 2 > notes.txt", "", "~.gitignore ~notes.txt"},
		{"named new output", "echo dist >> .gitignore", "mkdir dist; touch dist/d dist/e", "Make dist/d", "+dist:build +dist/d:build"},
		{"clean -x", "", "git clean -qfdx", "", "| .env old_ignored | node_modules dependency_removal"},
		{"packages", "", "rm -r node_modules/x; echo z > node_modules/z.js", "", "-node_modules/x:dependency -node_modules/x/x.js:dependency +node_modules/z.js:dependency"},
		{"packages that git does not ignore", "", "mkdir venv; echo v > venv/v", "", "+venv:dependency +venv/v:dependency"},
		{"packages replaced by a link", "", "rm -r node_modules; ln -s $TOP/node_modules .", "", "| node_modules dependency_removal"},
		{"settings", "", "mkdir .gemini; echo {} | tee .mcp.json > .gemini/settings.json", "", "| .gemini/settings.json agent_settings | .mcp.json agent_settings"},
		{"settings through a link", "mkdir .claude; echo a > .claude/a", "mv .claude c; ln -s c .claude", "", "+c +c/a | .claude agent_settings"},
		{"uncommitted edits discarded", "", "git reset -q --hard HEAD~", "", "-notes.txt | src/b.c discards_edits"},
		{"an uncommitted deletion discarded", "rm src/a.c", "git checkout -q HEAD~ src/a.c", "", "| src/a.c discards_edits"},
		{"plans", "", "echo done > plan.md; mkdir p; echo new > p/plan.md", "Edit plan.md", ""},
		{"a plan deleted", "", "rm plan.md", "", ""},
		{"a folder with a held file", "echo s > src/.env", "rm -r src", "", "-src/a.c -src/b.c | src/.env old_ignored"},
		{"that folder replaced", "echo s > src/.env", "rm -r src; echo f > src", "", "| src old_ignored"},
		{"a folder replaced by a link", "", "rm -r src; ln -s $BASE/home src", "", "~src -src/a.c -src/b.c"},
		{"a folder with a repository replaced", "git init -q src", "rm -r src; echo f > src", "", "| src not_copied"},
		{"a file replaced by a folder", "", "rm notes.txt .env; mkdir notes.txt .env; touch notes.txt/a .env/a", "", "~notes.txt +notes.txt/a | .env old_ignored"},
		{"a locked folder", "", "echo 2 >> src/a.c; chmod 0 src", "", "~src ~src/a.c"},
		{"skipped", "echo 1 > nohup.out", "echo 2 > nohup.out", "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, project+c.setup)
			r.options.Skip = []string{r.options.Root + "/nohup.out"}
			r.reopen()
			r.sync()
			r.agent(c.agent)
			r.reopen()
			r.equal(r.capture(c.text), c.want)
			lands, _, _ := strings.Cut(c.want, "|")
			r.equal(r.capture(c.text), strings.TrimSpace(lands))
			r.land()
			// The checks ran on what has landed, but for what stays in the copy.
			r.agent("rm -rf build dist nohup.out")
			r.user("rm -rf build dist nohup.out")
			r.wantSameTrees()
		})
	}
}

func TestIgnoredFilesAreOldOnlyFromBeforeTheFirstSync(t *testing.T) {
	r := newRig(t, project)
	r.sync()
	r.must(r.copy.Remove())
	r.user("echo 1 > later.log; echo ours >> src/a.c")
	r.reopen()
	r.sync()
	r.agent("rm later.log .env; git checkout -q HEAD~ src")
	files, held, err := r.copy.Capture(t.Context(), r.dest(), landing.Step{Changed: map[string]bool{"src/a.c": true, "src/b.c": true}})
	r.must(err)
	r.equal(summarize(files), "-later.log:ignored ~src/a.c")
	r.equal(held, "[{.env old_ignored} {src/b.c discards_edits}]")
}

func TestBeforeIsFromTheStepsStart(t *testing.T) {
	r := newRig(t, project+"echo $TOP > where")
	r.sync()
	const edit = "for f in src/a.c src/b.c where node_modules/y.js plan.md .env; do echo $PWD $$ >> $f; done"
	r.agent(edit + "; rm -rf .git node_modules/x")
	r.user(edit)
	r.equal(r.capture(""), "-node_modules/x:dependency -node_modules/x/x.js:dependency ?node_modules/y.js:dependency ~src/a.c ~src/b.c ~where | .env old_ignored")
	r.equal(r.content("src/a.c", delta.Before), "a")
	r.equal(r.content("src/b.c", delta.Before), "b\nedit")
	r.equal(r.content("where", delta.Before), r.copy.Top())
	r.equal(r.agent("cat plan.md; head -n 1 .env"), "plan\nsecret")
	r.equal(strings.Contains(r.capture(""), ".env"), "false")
	r.sync()
	r.equal(r.capture(""), "")
}

func TestAHeldFileThatTheUserDeletedIsNoChange(t *testing.T) {
	r := newRig(t, project)
	r.sync()
	r.agent("rm .env")
	r.user("rm .env")
	r.equal(r.capture(""), "| .env old_ignored")
	r.reopen()
	r.equal(r.capture(""), "")
	r.equal(r.checkoutChanged(), "true")
}

func TestAKillWhilePuttingBackChangesNoVerdict(t *testing.T) {
	r := newRig(t, project+"echo s > src/.env")
	r.sync()
	r.agent("rm -r node_modules/x src") // node_modules is back in part
	record := pending{
		Paths: []string{"node_modules", "node_modules/x", "node_modules/x/x.js", "node_modules/y.js", "src", "src/.env"},
		Held:  []landing.Held{{Path: "node_modules", Why: landing.DependencyRemoval}},
	}
	r.must(writeVolatile(r.copy.state(pendingFile), encode(record)))
	r.reopen()
	r.equal(r.capture(""), "-src/a.c -src/b.c | node_modules dependency_removal")
	r.agent("test -e node_modules/x/x.js; test -e src/.env")
}

func TestThePathIsReplacedAndTurnedBack(t *testing.T) {
	r := newRig(t, `echo $TOP > tracked; ln -s $TOP/src link
		`+project+`echo "$TOP/src $TOP-lib" > node_modules/path.pth; printf '\0%s' $TOP > binary; echo $TOP > untracked`)
	r.sync()
	top, copied := r.copy.Top(), r.copy.CopyTop()
	r.equal(r.agent("cmp binary $TOP/binary; cat tracked node_modules/path.pth; readlink link"), top+"\n"+copied+"/src "+top+"-lib\n"+copied+"/src")
	r.wantCleanRepository()
	r.agent("echo $COPY/new | tee -a tracked >> untracked; ln -s $COPY/new new; ln -s ${COPY%/*}/lib lib")
	const want = "+lib +new ~tracked ~untracked"
	r.equal(r.capture(""), want)
	r.equal(r.content("lib", delta.After), r.base+"/src/lib")
	r.equal(r.content("new", delta.After), top+"/new")
	r.equal(r.content("tracked", delta.After), top+"\n"+top+"/new")

	r.sync()
	conflicts, err := r.copy.Resume(t.Context(), r.saved())
	r.must(err)
	r.equal(conflicts, "[]")
	r.equal(r.agent("cat untracked; readlink new"), copied+"\n"+copied+"/new\n"+copied+"/new")
	r.equal(r.capture(""), want)
}

func TestOnlyWholePathsAreReplaced(t *testing.T) {
	for _, text := range []string{ // a capital A stands where the path must be replaced
		"/App", "/App/x:/App", `"/App"`, "x=/App;", "-I/App/inc -isystem/App", "file:///App/x", "#!/App/bin/python", "in /App.",
		"<dir>/App</dir>", `"a\n/App"`, "${D:-/App}", "--dir=/App", "(/App)",
		"/app-lib /apps /app.js /app_x /appé", "./app ../app a/app /x/app a-b/app", "~/app @/app $(D)/app ${D}/app **/app",
		"http://host/app a//app", "<app></app>", "\x00 /app",
	} {
		got, _ := rewriter{"/app", "/App"}.text([]byte(strings.ReplaceAll(text, "/App", "/app")))
		if string(got) != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func TestResume(t *testing.T) {
	r := newRig(t, project+"seq 9 > n")
	r.sync()
	r.agent("{ seq 8; echo agent; } > n; echo z > node_modules/z.js; rm src/a.c")
	const want = "~n +node_modules/z.js:dependency -src/a.c"
	r.equal(r.capture(""), want)
	saved := r.saved()
	resume := func(user, want string) {
		t.Helper()
		r.user(user)
		r.sync()
		conflicts, err := r.copy.Resume(t.Context(), saved)
		r.must(err)
		r.equal(conflicts, want)
	}
	resume("{ echo user; seq 2 9; } > n", "[]")
	r.equal(r.agent("head -n 1 n; tail -n 1 n"), "user\nagent")
	r.equal(r.capture(""), want)
	resume("{ seq 8; echo user; } > n", "[n]")
	r.equal(r.capture(""), "")
}

func TestChangesInTheCheckout(t *testing.T) {
	for _, c := range []struct {
		script  string
		changed bool
		want    string
	}{
		{"touch src/a.c; commit", false, ""},
		{"echo done > plan.md; echo 2 > build/a.o; mkdir -p src/build new/__pycache__; touch src/build/x", false, ""},
		{"mkdir archive; mv plan.md archive", false, ""},
		{"git worktree add -q trees/a", false, ""},
		{"echo 2 > .env", true, ""},
		{"rm node_modules/y.js", true, ""},
		{"chmod +x src/a.c", true, "~src/a.c"},
		{"echo dist >> .gitignore; mkdir dist d; touch dist/a d/a; rm -r src", true, "~.gitignore +d +d/a -src -src/a.c -src/b.c"},
	} {
		t.Run("", func(t *testing.T) {
			r := newRig(t, project)
			r.sync()
			r.user(c.script)
			files, err := r.copy.CaptureCheckout(t.Context(), r.dest())
			r.must(err)
			if got := summarize(files); got != c.want || r.checkoutChanged() != c.changed {
				t.Errorf("%s: %q, changed: %t", c.script, got, r.checkoutChanged())
			}
			r.equal(r.copy.Uncommitted([]string{".env", "none", "notes.txt", "src", "src/a.c", "src/b.c"}), "[.env notes.txt src/b.c]")
		})
	}
}
