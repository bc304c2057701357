package workcopy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/rules/landing"
)

func TestSyncCopiesAnyKindOfProject(t *testing.T) {
	const files = `mkdir -p a/b a.b; echo 1 > a/b/c; echo 2 > a.b/c; echo 3 > a-; echo 4 > a0; echo '#!' > run; chmod 750 run a.b
		ln -s a/b link; ln -s nowhere dangling; echo 5 > ':odd *name'; echo 6 > 'new
line'; echo '*.log' > .gitignore; echo 7 > x.log; chmod 400 a0
		`
	const edit = "echo more >> a-; rm run; echo new > new"
	for name, c := range map[string]struct{ script, log string }{
		"no repository":   {files, "main 1"},
		"no commit":       {"git init -qb trunk;" + files, "trunk 1"},
		"committed":       {"git init -qb feature/x;" + files + "commit", "feature/x 1"},
		"edited":          {"git init -qb trunk;" + files + "commit;" + edit + "; git add new", "trunk 2"},
		"detached":        {"git init -q;" + files + "commit; git checkout -q --detach", " 1"},
		"sha256":          {"git init -qb trunk --object-format=sha256;" + files + "commit;" + edit, "trunk 2"},
		"sha256 and new":  {"git init -qb trunk --object-format=sha256;" + files, "trunk 1"},
		"shallow":         {"git init -qb trunk ../o; cd ../o; commit;" + files + "commit; cd ../app; git clone -q --depth 1 file://$BASE/src/o .;" + edit, "trunk 2"},
		"linked worktree": {"git init -q ../o; cd ../o;" + files + "commit; git worktree add -qb side ../app; cd ../app;" + edit, "side 2"},
		"home is the top": {"git init -q ..; rm -r $BASE/home; ln -s src $BASE/home;" + files, "main 1"},
		"ignored by git":  {"git init -q ..; echo app > ../.gitignore;" + files, "main 1"},
		"line ends":       {"git init -qb trunk; echo '* text eol=crlf ident' > .gitattributes; printf '$Id$\\r\\nb\\n' > w; commit 2>/dev/null", "trunk 2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.script)
			if runtime.GOOS == "linux" && name == "edited" {
				r.user(`echo 8 > "$(printf 'caf\351')"`)
			}
			before := describe(t, r.base+"/src", true)
			r.equal(r.copy.Top(), r.options.Root)
			for range 2 {
				r.equal(r.sync(), "[]")
				r.wantSameTrees()
				r.equal(r.capture(""), "")
				r.equal(r.checkoutChanged(), "false")
			}
			r.equal(describe(t, r.base+"/src", true), before)
			r.equal(r.agent(`echo "$(git branch --show-current) $(git rev-list --count HEAD)"`), strings.TrimSpace(c.log))
			r.wantCleanRepository()
			r.agent("rm -f $HOME/.gitconfig; echo z > z; commit")
		})
	}
}

func TestRootInsideTheWorkTree(t *testing.T) {
	r := newRig(t, project+"echo key > src/.env")
	r.options.Root += "/src"
	r.reopen()
	r.sync()
	r.equal(r.copy.WorkDir(), r.copy.CopyTop()+"/src")
	r.agent("echo 2 >> .env; echo 2 >> src/.env")
	r.equal(r.capture("Edit .env"), "~src/.env:ignored | .env old_ignored")
}

func TestRepositoriesInsideArePlainFiles(t *testing.T) {
	r := newRig(t, `git init -q ../lib; (cd ../lib; echo l > l.log; echo '*.tmp' > .gitignore; commit)
		`+project+`git submodule -q add ../lib sub; git commit -qm sub; echo t > sub/t.tmp; echo u > sub/u.log
		git init -q nested; echo n > nested/n; echo local > nested/.git/info/exclude; echo l > nested/local
		git worktree add -q trees/other`)
	r.sync()
	r.equal(r.agent("find . -name .git; ls -A trees; git ls-files sub nested"), "./.git\nnested/n\nsub/.gitignore\nsub/l.log\nsub/u.log")
	r.equal(r.agent("git status --porcelain"), "")
	r.agent(`for f in sub/l.log sub/u.log sub/t.tmp sub/new.log sub/new.tmp nested/local; do echo 2 >> $f; done
		git init -q mine; echo m > mine/m; mkdir trees/other; echo 2 > trees/other/new`)
	r.equal(r.capture(""), "+mine +mine/m ~sub/l.log +sub/new.log +sub/new.tmp:ignored ~sub/u.log"+
		" | nested/local old_ignored | sub/t.tmp old_ignored | trees/other not_copied")
	r.equal(r.copy.Uncommitted([]string{"sub/l.log", "sub/u.log"}), "[sub/u.log]")
}

func TestNoProgramOfTheUsersOrTheAgentsRuns(t *testing.T) {
	const traps = `printf '#!/bin/sh\ntouch $HOME/ran\n' > $HOME/trap; chmod +x $HOME/trap; mkdir -p .git/hooks
		for hook in post-index-change post-checkout reference-transaction; do cp $HOME/trap .git/hooks/$hook; done
		echo '* filter=f' > .gitattributes
		for key in filter.f.clean filter.f.smudge core.fsmonitor; do git config $key $HOME/trap; done`
	r := newRig(t, project+traps)
	r.sync()
	r.agent(traps + "; echo 2 >> src/a.c")
	r.user("echo 3 >> src/a.c")
	r.equal(r.capture(""), "~src/a.c")
	r.sync()
	r.agent("test ! -e $HOME/ran; test ! -e .git/hooks")
}

func TestSyncMendsWhateverWasDone(t *testing.T) {
	for _, script := range []string{
		"echo z > src/a.c; rm notes.txt; echo n > new; chmod 700 src .env; mkfifo pipe; git init -q src; commit 2>/dev/null",
		"rm -r src; ln -s $BASE/outside src; rm notes.txt; ln -s $BASE/outside/a.c notes.txt",
		"rm -r src; echo file > src; rm .env; mkdir -p .env/a",
		"rm src/a.c; ln $BASE/outside/a.c src/a.c; chmod 0 src/b.c src node_modules/x .. .",
		"rm -rf .git; ln -s $BASE/outside .git",
		"rm -rf .git/objects/pack; ln -s $BASE/outside .git/objects/pack",
		"for f in .git/objects/pack/*; do chmod u+w $f; echo > $f; done",
		"cd ..; rm -rf app; ln -s $BASE/outside app",
		"cd /; rm -rf $BASE/copies/1; ln -s $BASE/outside $BASE/copies/1",
		"cd /; rm -rf $BASE/copies",
		"rm -rf $BASE/state/store",
		"echo > $BASE/state/manifest",
	} {
		t.Run("", func(t *testing.T) {
			r := newRig(t, project+"mkdir $BASE/outside; echo keep > $BASE/outside/a.c; touch -t 200001010000 $BASE/outside/a.c")
			r.sync()
			r.agent(script)
			before := describe(t, r.base+"/outside", false) + fmt.Sprint(stampOf(r.base+"/outside/a.c").MTime)
			if _, _, err := r.copy.Capture(t.Context(), r.dest(), landing.Step{}); !errors.Is(err, ErrNoCopy) {
				r.must(err)
			}
			r.sync()
			r.wantSameTrees()
			r.wantCleanRepository()
			r.agent(script)
			r.must(r.copy.Remove())
			r.equal(r.user("ls $BASE/state; test ! -e $BASE/copies/1"), "origin")
			r.equal(describe(t, r.base+"/outside", false)+fmt.Sprint(stampOf(r.base+"/outside/a.c").MTime), before)
		})
	}
}

func TestQuickEditsOfTheSameSizeAreSeen(t *testing.T) {
	r := newRig(t, project)
	write := func(top string, i int) { r.must(os.WriteFile(top+"/src/a.c", fmt.Appendf(nil, "%03d", i), 0o644)) }
	for i := range maxPacks + 3 {
		write(r.copy.Top(), i)
		r.sync()
		write(r.copy.CopyTop(), 100+i)
		write(r.copy.Top(), 200+i)
		r.equal(r.capture(""), "~src/a.c")
		r.equal(r.content("src/a.c", "before"), fmt.Sprintf("%03d", i))
		r.equal(r.checkoutChanged(), "true")
	}
	r.sync()
	r.wantCleanRepository()
}

func TestBuildOutputStaysUntilCleaned(t *testing.T) {
	r := newRig(t, project)
	r.sync()
	r.agent("echo new > build/a.o; echo b > build/b.o; mkdir out; echo '*' > out/.gitignore; echo o > out/o")
	for range 2 {
		r.equal(r.capture(""), "")
		r.sync()
		r.equal(r.agent("cat build/* out/o; git status --porcelain"), "new\nb\no")
	}
	r.equal(r.capture("Ship build/b.o"), "+build/b.o:build")
	r.user("echo c > build/c.o")
	r.equal(r.checkoutChanged(), "false")
	r.sync()
	r.equal(r.agent("cat build/* out/o"), "obj\nc\no")
	r.syncClean()
	r.wantSameTrees()
}

func TestSourcesAreNewerThanWhatWasBuiltElsewhere(t *testing.T) {
	r := newRig(t, project+"touch -t 200101010000 src/*; touch -t 200201010000 build/a.o; touch -t 209901010000 .env")
	newer := func(a, b string) {
		t.Helper()
		if top := r.copy.CopyTop() + "/"; stampOf(top+a).MTime <= stampOf(top+b).MTime {
			t.Errorf("%s is not newer than %s", a, b)
		}
	}
	build := func() {
		r.must(r.copy.awaitTick())
		r.must(r.copy.awaitTick())
		r.agent("echo built > build/b.o")
		r.must(r.copy.awaitTick())
	}
	r.sync()
	r.equal(stampOf(r.copy.CopyTop()+"/build/a.o").MTime, fmt.Sprint(stampOf(r.copy.Top()+"/build/a.o").MTime))
	newer("src/a.c", ".env")

	r.agent("echo undone >> src/a.c")
	build()
	r.sync()
	newer("src/a.c", "build/b.o")
	newer("build/b.o", "src/b.c")

	r.agent("cp -p $TOP/src/b.c src/a.c")
	r.capture("")
	newer("src/a.c", "build/b.o")

	r.agent("echo other > .env")
	build()
	r.capture("")
	newer("src/b.c", "build/b.o")

	build()
	r.user("echo changed > .env")
	r.sync()
	newer("src/b.c", "build/b.o")
	r.equal(r.capture(""), "")
}

func TestPythonCachesDoNotOutliveAnEdit(t *testing.T) {
	const caches = "for d in . venv/a venv/b; do mkdir -p $d/__pycache__; echo c > $d/__pycache__/m.pyc; done"
	r := newRig(t, caches+"; echo 1 | tee m.py venv/a/m.py > venv/b/m.py")
	r.sync()
	r.equal(r.agent("find . -name '*.pyc'"), "")
	r.agent(caches + "; echo 2 > venv/a/m.py")
	r.equal(r.capture(""), "~venv/a/m.py:dependency")
	r.equal(r.agent("find . -name '*.pyc'"), "./venv/b/__pycache__/m.pyc")
}

func TestSiblingsResolve(t *testing.T) {
	r := newRig(t, "mkdir '../my app' ../lib ../../far; echo lib > ../lib/f; echo far > ../../far/f; ln -s 'my app' ../alias")
	r.options.Root = r.base + "/src/my app"
	r.reopen()
	r.sync()
	r.equal(r.agent("basename $PWD; echo own > f; cat ../lib/f ../../far/f '../my app/f' ../alias/f; touch ../junk"), "my_app\nlib\nfar\nown\nown")
	r.user("mv ../lib ../lib2")
	r.sync()
	r.equal(r.agent("ls .."), "alias\napp\nlib2\nmy app\nmy_app")
}

func TestLargeAndSparseFiles(t *testing.T) {
	r := newRig(t, project+`for f in small:8 large:400; do
		echo head > ${f%:*}.img; echo tail | dd of=${f%:*}.img bs=1048576 seek=${f#*:} 2>/dev/null; done`)
	r.sync()
	r.equal(r.agent("cmp small.img $TOP/small.img; cmp large.img $TOP/large.img; git status --porcelain; git clean -fd"), "")
	r.agent("test $(du -sk $BASE | cut -f1) -lt 2000; touch large.img")
	r.equal(r.capture(""), "")
}

func TestWhatIsOverTheLimitStaysBehind(t *testing.T) {
	r := newRig(t, `fill() { dd if=/dev/urandom of=$1 bs=1024 count=$2 2>/dev/null; }; fill tracked 900
		`+project+`mkdir data; echo readme > data/readme; fill data/big 400; fill node_modules/x/big 300`)
	r.options.Limit = 100 << 10
	r.reopen()
	surveyed, err := Survey(t.Context(), r.options)
	r.must(err)
	r.user("test ! -e $BASE/state; test ! -e $BASE/copies")
	left := r.sync()
	r.equal(left, fmt.Sprint(surveyed))
	if len(left) != 2 || left[0] != (LeftBehind{"data/big", 400 << 10, OverLimit}) || left[1].Path != "node_modules" {
		t.Fatal(left)
	}
	r.equal(r.capture(""), "")
	r.user("echo more >> data/big")
	r.equal(r.checkoutChanged(), "false")
	r.agent("echo mine > data/big; mkdir -p node_modules/z; echo z > node_modules/z/z.js")
	r.equal(r.capture(""), "| data/big not_copied | node_modules not_copied")
	r.agent("rm -r data")
	r.equal(r.capture(""), "-data/readme")
	r.agent("mkdir data; echo readme > data/readme; echo mine > data/big")
	r.equal(r.capture("Replace data/big"), "~data/big")
	r.land()
	r.equal(r.user("cat data/big"), "mine")
}

func TestWhatCannotBeReadStaysBehind(t *testing.T) {
	skipForRoot(t)
	r := newRig(t, project+"mkdir locked; echo l > locked/l; chmod 0 locked src/a.c")
	defer r.user("chmod 700 locked")
	surveyed, err := Survey(t.Context(), r.options)
	r.must(err)
	left := r.sync()
	r.equal(left, fmt.Sprint(surveyed))
	if len(left) != 2 || left[0].Path != "locked" || left[1].Path != "src/a.c" || left[1].Why != Unreadable {
		t.Fatal(left)
	}
	r.equal(r.checkoutChanged(), "false")
	r.agent("echo mine > src/a.c; mkdir locked; echo mine > locked/l")
	r.equal(r.capture(""), "| locked/l not_copied | src/a.c not_copied")
}

func TestAnUnfinishedOrOldCopyIsNoCopy(t *testing.T) {
	for name, spoil := range map[string]func(r *rig){
		"removed": func(r *rig) { r.must(r.copy.Remove()) },
		"deleted": func(r *rig) { r.agent("rm -rf $COPY") },
		"interrupted": func(r *rig) {
			ctx, cancel := context.WithCancel(context.Background())
			cancel()
			_, err := r.copy.Sync(ctx, true)
			r.equal(errors.Is(err, context.Canceled), "true")
		},
		"another boot": func(r *rig) {
			m, err := r.copy.load()
			r.must(err)
			m.Boot = "earlier"
			r.agent(": > src/a.c")
			m.byPath["src/a.c"].CopyStamp = stampOf(r.copy.CopyTop() + "/src/a.c") // as when only the data is lost
			r.must(r.copy.save(m))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, project)
			r.sync()
			spoil(r)
			r.reopen()
			_, _, err := r.copy.Capture(t.Context(), r.dest(), landing.Step{})
			r.equal(err, ErrNoCopy.Error())
			r.equal(r.checkoutChanged(), "true")
			r.sync()
			r.wantSameTrees()
		})
	}
}

func TestAFailedWriteIsMendedByTheNextSync(t *testing.T) {
	r := newRig(t, project)
	r.sync()
	r.user("echo 2 >> src/a.c; yes | head -c 20000000 > z")
	var limit unix.Rlimit
	r.must(unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	r.must(unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 16 << 20, Max: limit.Max})) // the log of go test must still fit
	_, err := r.copy.Sync(t.Context(), false)
	r.must(unix.Setrlimit(unix.RLIMIT_FSIZE, &limit))
	r.equal(errors.Is(err, unix.EFBIG), "true")
	_, _, err = r.copy.Capture(t.Context(), r.dest(), landing.Step{})
	r.equal(err, ErrNoCopy.Error())
	r.sync()
	r.wantSameTrees()
	r.wantCleanRepository()

	full := fault.From(r.copy.explain(&os.PathError{Op: "write", Path: "z", Err: unix.ENOSPC}))
	r.equal(strings.Contains(full.Hint.String(), "copy_limit"), "true")
}

func TestWithoutGitSyncSaysSo(t *testing.T) {
	r := newRig(t, "echo a > a")
	t.Setenv("PATH", "")
	_, err := r.copy.Sync(t.Context(), false)
	r.equal(fault.Is(err, fault.Unsupported), "true")
}

func TestADirThatHoldsTheProjectIsRefused(t *testing.T) {
	r := newRig(t, "echo a > a")
	r.options.Dir = r.base + "/src"
	r.reopen()
	if _, err := r.copy.Sync(t.Context(), false); err == nil || r.copy.Remove() == nil {
		t.Error("no error")
	}
	r.user("test -e a")
}

func TestPlace(t *testing.T) {
	r := newRig(t, "git init -q; mkdir sub")
	t.Setenv("TMPDIR", r.base)
	temporary := fmt.Sprint(r.base, "/planwatchd-copies-", os.Geteuid())
	if !isPlainPath(temporary + "/123456789012") {
		t.Skip("the temporary folder's path is too long")
	}
	for state, want := range map[string]string{
		"/state": r.base + "/state/copies", "/my state": temporary, "/src/app/state": temporary, "/" + strings.Repeat("s", 99): temporary,
	} {
		dir, err := Place(r.base+state, r.options.Root+"/sub", "plan")
		r.must(err)
		parent, _ := split(dir)
		r.equal(parent, want)
	}
}

func TestCarryOver(t *testing.T) {
	r := newRig(t, project+"echo $TOP > where; rm src/a.c")
	_, err := ChangedSinceCarryOver(t.Context(), r.options)
	r.equal(err, ErrNoCopy.Error())
	r.user("git worktree add -qb side $COPY")
	carry := func(want string) {
		t.Helper()
		_, err := CarryOver(t.Context(), r.options)
		r.must(err)
		changed, err := ChangedSinceCarryOver(t.Context(), r.options)
		r.must(err)
		r.equal(changed, want)
	}
	carry("[]")
	r.equal(r.agent("test $(cat where) = $COPY; git status --porcelain"), "D src/a.c\n M src/b.c\n?? notes.txt\n?? where")
	r.agent("mkdir new; echo 2 | tee .env new/n.log build/b.o node_modules/z plan.md; rm notes.txt; touch src/b.c")
	carry("[.env new/n.log notes.txt]")
}

func TestALastingPlaceIsNeverTemporary(t *testing.T) {
	r := newRig(t, "git init -q")
	want := r.base + "/.planwatchd-worktrees"
	if !isPlainPath(want + "/123456789012") {
		t.Skip("the temporary folder's path is too long")
	}
	t.Setenv("HOME", r.base)
	dir, err := LastingPlace(r.base+"/my state", r.options.Root, "plan")
	r.must(err)
	r.equal(filepath.Dir(dir), want)
	t.Setenv("HOME", r.base+"/my home")
	if dir, err := LastingPlace(r.base+"/my state", r.options.Root, "plan"); err == nil {
		t.Errorf("got %s", dir)
	}
}
