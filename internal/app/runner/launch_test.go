package runner

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"planwatchd/internal/app/sandbox"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/work/confine"
)

func TestAPreparedCommandRunsOnlyIfItIsTheNextJob(t *testing.T) {
	dir := t.TempDir()
	sh, err := openShell(dir, filepath.Join(dir, "log"), os.Environ(), nil, func([]procid.ID) {})
	if err != nil {
		t.Fatal(err)
	}
	var shells []procid.ID
	prepare := func(word string) {
		sh.prepare(Job{Command: "echo " + word + " >> ran"})
		l, err := sh.prepared.wait()
		if err != nil {
			t.Fatal(err)
		}
		shells = append(shells, l.child.ID)
	}
	prepare("replaced")
	prepare("meant")
	sh.run(t.Context(), Job{Command: "echo meant >> ran"}, time.Minute)
	prepare("overtaken")
	sh.run(t.Context(), Job{Command: "echo other >> ran"}, time.Minute)
	prepare("left")
	sh.close()
	if ran, _ := os.ReadFile(filepath.Join(dir, "ran")); string(ran) != "meant\nother\n" {
		t.Errorf("these ran: %q", ran)
	}
	for i, id := range shells {
		if proc.Alive(id) {
			t.Errorf("shell %d is still there", i)
		}
	}
}

func TestAPreparedShellIsNotUsedOnceItsSettingHasChanged(t *testing.T) {
	job := Job{Command: `echo "$WORD" > ran`}
	for name, change := range map[string]func(*shell) error{
		"another folder": func(sh *shell) error {
			sh.dir += "-other"
			return os.Mkdir(sh.dir, 0o700)
		},
		"a new folder at the same path": func(sh *shell) error {
			return errors.Join(os.Rename(sh.dir, sh.dir+"-old"), os.Mkdir(sh.dir, 0o700))
		},
		"another environment": func(sh *shell) error {
			sh.env = []string{"WORD=later"}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			sh, err := openShell(t.TempDir(), filepath.Join(t.TempDir(), "log"), []string{"WORD=first"}, nil, func([]procid.ID) {})
			if err != nil {
				t.Fatal(err)
			}
			defer sh.close()
			sh.run(t.Context(), Job{Command: "true", LikelyNext: &job}, time.Minute)
			if _, err := sh.prepared.wait(); err != nil {
				t.Fatal(err)
			}
			if err := change(sh); err != nil {
				t.Fatal(err)
			}
			sh.run(t.Context(), job, time.Minute)
			want := sandbox.Getenv(sh.env)("WORD") + "\n"
			if ran, _ := os.ReadFile(filepath.Join(sh.dir, "ran")); string(ran) != want {
				t.Errorf("it wrote %q in its folder, want %q", ran, want)
			}
		})
	}
}

func TestAShellThatIsNotConfinedDoesNotServeAConfinedJob(t *testing.T) {
	sh := &shell{dir: t.TempDir()}
	free := sh.settingOf(Job{Command: "true"})
	sh.confinement = &confine.Rules{Writable: []string{sh.dir}}
	confined := sh.settingOf(Job{Command: "true"})
	if free.equal(confined) || !confined.equal(sh.settingOf(Job{Command: "true"})) {
		t.Error("settings are not told apart by their confinement")
	}
}
