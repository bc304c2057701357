package snapshot_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"planwatchd/internal/work/snapshot"
)

const nobody = 65534

// TestAsAnotherUser reruns the tests that depend on permissions as an ordinary user, on files that root sets up.
func TestAsAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	dir := t.TempDir()
	self, err := os.Executable()
	must(t, err)
	program, err := os.ReadFile(self)
	must(t, err)
	must(t, errors.Join(os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o755), os.WriteFile(dir+"/test", program, 0o755)))
	cmd := exec.Command(dir+"/test", "-test.run", "RandomDamage|ClosedFolders|FullDisk|OwnedByAnother|Kill")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "TMPDIR=/tmp", "SNAPSHOT_FOREIGN="+foreignFiles(t, dir))
	if disk := mountSmallDisk(t, dir+"/disk"); disk != "" {
		cmd.Env = append(cmd.Env, "SNAPSHOT_DISK="+disk)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); errors.Is(err, os.ErrPermission) {
		t.Skipf("cannot run as another user: %v", err)
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// foreignFiles makes a project that belongs to nobody, with files in it that belong to root.
func foreignFiles(t *testing.T, dir string) string {
	r := rigAt(t, dir)
	must(t, os.Mkdir(r.root, 0o755))
	r.sh(fmt.Sprintf(`mkdir -m 755 theirs; mkdir -m 700 private; mkdir -m 711 blind; mkdir -m 1777 sticky
		for f in shared secret mine theirs/f sticky/f blind/f; do echo 1 >$f; done
		chmod 666 shared blind/f theirs/f sticky/f; chmod 600 secret; chown %d . mine`, nobody))
	return r.root
}

// needProgram skips a test without a program, or fails it in CI, where every program must be installed.
func needProgram(t testing.TB, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("needs " + name)
	}
}

func mountSmallDisk(t *testing.T, dir string) string {
	needProgram(t, "mount")
	needProgram(t, "umount")
	must(t, os.Mkdir(dir, 0o755))
	if runtime.GOOS != "linux" || exec.Command("mount", "-t", "tmpfs", "-o", "size=1m,mode=777", "tmpfs", dir).Run() != nil {
		return ""
	}
	t.Cleanup(func() { _ = exec.Command("umount", "-l", dir).Run() })
	return dir
}

// smallDisk returns an empty folder with room for 1 MiB.
func (r *rig) smallDisk(t *testing.T) string {
	disk := os.Getenv("SNAPSHOT_DISK")
	if disk == "" {
		disk = mountSmallDisk(t, r.top+"/disk")
	}
	if disk == "" {
		t.Skip("needs the right to mount")
	}
	must(t, os.Mkdir(disk+"/d", 0o755))
	t.Cleanup(func() { must(t, os.RemoveAll(disk+"/d")) })
	return disk + "/d"
}

func TestClosedFolders(t *testing.T) {
	for _, scope := range []snapshot.Scope{whole, named("d", "ro", "a", "new"), named("d/e", "d/n", "ro/f", "a", "new/x")} {
		for _, damage := range []string{
			"echo 2 >d/e/f; touch d/e/new; chmod a-w . a d d/e d/e/*",
			"echo 2 >d/e/f; touch d/e/new; chmod 0 d/e/f d/e d a",
			"chmod u+w ro; rm ro/f; chmod u-w ro",
			"mkdir -p new/x; echo 2 >new/x/f; chmod 0 new/x/f new/x new",
		} {
			t.Run(fmt.Sprint(scope, damage), func(t *testing.T) {
				r := newRig(t)
				r.moveAsideToAnotherFileSystem()
				r.sh("mkdir -p d/e ro; echo 1 | tee d/e/f ro/f a; chmod 555 ro; git init -q d/n")
				start := picture(t, r.root)
				r.restoreFully(r.work(scope, damage))
				if len(scope.Paths) > 0 {
					r.sh("chmod u+w . d") // they are not in the scope
				}
				r.wantPicture(start)
			})
		}
	}
}

func TestFilesOwnedByAnother(t *testing.T) {
	r := newRig(t)
	r.root = os.Getenv("SNAPSHOT_FOREIGN")
	if r.root == "" {
		t.Skip("TestAsAnotherUser runs it")
	}
	result := r.restore(r.work(whole, "echo 2 | tee mine shared blind/f theirs/f sticky/f; rm -f secret"))
	if got, want := failedPaths(result), "blind,secret,sticky/f,theirs/f"; got != want {
		t.Errorf("unrestored: %v, want %s", result.Unrestored, want)
	}
	r.sh("grep 1 mine; grep 1 shared; grep 2 theirs/f; test $(ls -A sticky) = f")
}

func TestFullDisk(t *testing.T) {
	const fill = "; cat /dev/zero >>%s 2>/dev/null || :"
	t.Run("a snapshot that does not fit", func(t *testing.T) {
		r := newRig(t)
		r.dir = r.smallDisk(t)
		r.sh("head -c 2000000 /dev/zero >big")
		_, err := r.vault().Take(t.Context(), snapshot.Request{Scope: whole})
		if left, _ := os.ReadDir(r.dir); !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "big") || len(left) > 0 {
			t.Errorf("got %v, and left %v", err, left)
		}
	})
	for _, name := range []string{"a", "new"} {
		t.Run("the work fills the project with "+name, func(t *testing.T) {
			r := newRig(t)
			r.root = r.smallDisk(t)
			r.sh("echo 1 >a; echo 1 >b")
			start := picture(t, r.root)
			r.restoreFully(r.work(whole, "rm b"+fmt.Sprintf(fill, name)))
			r.wantPicture(start)
		})
	}
	t.Run("the project stays full", func(t *testing.T) {
		r := newRig(t)
		r.root = r.smallDisk(t)
		r.sh("head -c 100000 /dev/zero >a")
		start := picture(t, r.root)
		u := r.work(named("a"), "echo 2 >a"+fmt.Sprintf(fill, "junk"))
		if result := r.restore(u); failedPaths(result) != "a" || !errors.Is(result.Unrestored[0].Err, syscall.ENOSPC) {
			t.Errorf("got %+v", result)
		}
		r.sh("rm junk; grep 2 " + r.aside + "/a")
		u.Now = r.since(u.Now)
		r.restoreFully(u)
		r.wantPicture(start)
	})
	t.Run("no room for what is displaced", func(t *testing.T) {
		r := newRig(t)
		r.aside = r.smallDisk(t)
		r.sh("echo 1 >a")
		result := r.restore(r.work(whole, "head -c 2000000 /dev/zero | tee a >new"))
		if failedPaths(result) != "a,a~1,new" {
			t.Errorf("got %+v", result)
		}
		r.sh("grep 1 a; cmp a~1 new; test -z \"$(ls -A " + r.aside + ")\"")
	})
	t.Run("no room for the journal", func(t *testing.T) {
		r := newRig(t)
		r.dir = r.smallDisk(t)
		u := r.work(whole, "touch new")
		r.sh(":" + fmt.Sprintf(fill, r.dir+"/junk"))
		if result := r.restore(u); failedPaths(result) != "new" || !errors.Is(result.Unrestored[0].Err, syscall.ENOSPC) {
			t.Errorf("got %+v", result)
		}
	})
}

// A tripwire is a context that acts when it is asked for the nth time whether it has ended.
type tripwire struct {
	context.Context
	left atomic.Int64
	act  func()
}

func trip(ctx context.Context, n int, act func()) *tripwire {
	w := &tripwire{Context: ctx, act: act}
	w.left.Store(int64(n))
	return w
}

func (w *tripwire) Err() error {
	if w.left.Add(-1) == 0 {
		w.act()
	}
	return w.Context.Err()
}

func (w *tripwire) tripped() bool { return w.left.Load() <= 0 }

type restoreOrder struct {
	Top, Aside string
	Undo       snapshot.Undo
	DieAt      int
}

func TestMain(m *testing.M) {
	var order restoreOrder
	if json.Unmarshal([]byte(os.Getenv("SNAPSHOT_RESTORE")), &order) != nil {
		os.Exit(m.Run())
	}
	ctx := trip(context.Background(), order.DieAt, func() { os.Exit(9) })
	if _, err := rigAt(nil, order.Top).vault().Restore(ctx, order.Undo, order.Aside); err != nil {
		panic(err)
	}
}

const (
	beforeKill = "mkdir -p d/e ro; echo 1 | tee a d/e/f ro/f k; ln -s a l; chmod 555 ro"
	killedWork = "echo A >a; rm -r d k; echo D >d; mkdir k; echo K >k/f; ln -sf k l; echo R >ro/f; chmod 0 k"
)

func TestKilledRestoreIsFinishedByTheNext(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	for _, elsewhere := range []bool{false, true} {
		for n, killed := 1, true; killed && !t.Failed(); n++ {
			t.Run(fmt.Sprint(elsewhere, n), func(t *testing.T) {
				killed = false
				r := newRig(t)
				if elsewhere && !r.moveAsideToAnotherFileSystem() {
					t.Skip("needs a second file system")
				}
				r.sh(beforeKill)
				start := picture(t, r.root)
				u := r.work(named("."), killedWork)
				order, _ := json.Marshal(restoreOrder{r.top, r.aside, u, n})
				cmd := exec.Command(self)
				cmd.Env = append(os.Environ(), "SNAPSHOT_RESTORE="+string(order))
				out, err := cmd.CombinedOutput()
				killed = cmd.ProcessState.ExitCode() == 9
				if err != nil && !killed {
					t.Fatalf("%v\n%s", err, out)
				}
				u.Now = r.since(u.Now)
				r.restoreFully(u)
				r.wantPicture(start)
				r.sh("cd " + r.aside + `; grep A a; grep D d; grep K k/f; grep R ro/f; test -z "$(find . -name '.planwatchd*')"`)
			})
		}
	}
}

func TestSaveDuringARestoreIsKept(t *testing.T) {
	for _, save := range []string{"echo mine >../s; mv ../s a", "echo mine >>a", "echo mine >notes", "mkdir -p d; echo mine >d/notes"} {
		for n, tripped := 1, true; tripped && !t.Failed(); n++ {
			r := newRig(t)
			r.moveAsideToAnotherFileSystem()
			r.sh("echo 1 >a")
			u := r.work(named("."), "echo 2 >a; mkdir d; echo 2 >d/f")
			ctx := trip(t.Context(), n, func() { r.sh(save) })
			_, err := r.vault().Restore(ctx, u, r.aside)
			must(t, err)
			tripped = ctx.tripped()
			if tripped {
				r.sh("grep -r mine . " + r.aside)
			}
		}
	}
}

func TestFileThatIsOpenForWritingIsNotDeleted(t *testing.T) {
	r := newRig(t)
	if !r.moveAsideToAnotherFileSystem() {
		t.Skip("needs a second file system")
	}
	u := r.work(whole, "touch log")
	f, err := os.OpenFile(r.root+"/log", os.O_WRONLY, 0)
	must(t, err)
	defer f.Close()
	result := r.restore(u)
	_, err = f.WriteString("late")
	must(t, err)
	r.sh("grep -r late . " + r.aside)
	if (len(result.Displaced) > 0) == (failedPaths(result) == "log") {
		t.Errorf("got %+v", result)
	}
}

func TestCancelledSnapshotLeavesNothing(t *testing.T) {
	r := newRig(t)
	r.sh("mkdir d; echo 1 >a; echo 2 >d/b")
	for n := 1; ; n++ {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := r.vault().Take(trip(ctx, n, cancel), snapshot.Request{Scope: named(".")})
		cancel()
		if err == nil {
			return
		}
		if left, _ := os.ReadDir(r.dir); !errors.Is(err, context.Canceled) || len(left) > 0 {
			t.Fatalf("got %v, and left %v", err, left)
		}
	}
}
