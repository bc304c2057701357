package delta

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
)

// everyKind returns two trees that differ in every kind of change.
func everyKind() (before, after files) {
	return files{"edit": "1", "gone/a": "2", "to-folder": "3", "to-link/a": "4", "mode": "5", "ro": "555:/", "ro/a": "444:6", "private": "/"},
		files{"edit": "7", "new": "555:/", "new/a": "8", "to-folder/a": "9", "to-link": "->edit", "mode": "755:5", "ro": "555:/", "ro/a": "444:0", "private": "700:/", "empty": "/"}
}

// atEveryChange runs a test for each system, and for each n until the test reports that there was no nth change.
func atEveryChange(t *testing.T, test func(t *testing.T, lacks []string, n int) (reached bool)) {
	for name, lacks := range systems {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for n, reached := 0, true; reached; n++ {
				reached = false
				t.Run(fmt.Sprint(n), func(t *testing.T) { reached = test(t, lacks, n) })
			}
		})
	}
}

func wantApplied(t *testing.T, d *Delta, dir string, lacks []string, want files) {
	t.Helper()
	if conflicts, err := applyWith(t, d, dir, lacks, nil); err != nil || conflicts != nil {
		t.Fatalf("Apply = %q, %v", conflicts, err)
	}
	wantTree(t, dir, want)
	if names, _ := os.ReadDir(filepath.Dir(d.file.Name())); len(names) != 1 {
		t.Errorf("beside the delta: %v", names)
	}
}

func TestAKillAtAnyPointIsFinishedByAnotherApply(t *testing.T) {
	before, after := everyKind()
	d := map[bool]*Delta{true: between(t, before, after), false: between(t, before, after)}
	atEveryChange(t, func(t *testing.T, lacks []string, n int) bool {
		d, dir := d[lacks == nil], makeTree(t, before)
		_, err := applyWith(t, d, dir, lacks, atChange(n, kill))
		_, _ = applyWith(t, d, dir, lacks, atChange(n%7, kill))
		wantApplied(t, d, dir, lacks, after)
		return errors.Is(err, errKilled)
	})
}

func TestAFullDiskAtAnyPointChangesNothing(t *testing.T) {
	before, after := everyKind()
	atEveryChange(t, func(t *testing.T, lacks []string, n int) bool {
		d, dir, reached := between(t, before, after), makeTree(t, before), false
		_, err := applyWith(t, d, dir, lacks, atChange(n, func() error { reached = true; return syscall.ENOSPC }))
		if err == nil { // a failed link is made up for by a rename
			wantTree(t, dir, after)
			return reached
		}
		if f := fault.From(err); !strings.Contains(f.Hint.String(), "disk space") || strings.Contains(f.Message, ".planwatchd-") {
			t.Errorf("error: %+v", f)
		}
		wantTree(t, dir, before)
		wantApplied(t, d, dir, lacks, after)
		return true
	})
}

func saveInPlace(name string) error { return os.WriteFile(name, []byte("mine"), 0o644) }

func saveByRename(name string) error {
	return errors.Join(saveInPlace(name+"~"), os.Rename(name+"~", name))
}

func TestASaveAtAnyPointStays(t *testing.T) {
	before, after := files{"edit": "1", "gone": "2", "other": "3"}, files{"edit": "4", "new": "5", "other": "6"}
	for how, save := range map[string]func(string) error{"in place": saveInPlace, "by rename": saveByRename} {
		for _, name := range []string{"edit", "gone", "new"} {
			t.Run(how+" "+name, func(t *testing.T) {
				atEveryChange(t, func(t *testing.T, lacks []string, n int) bool {
					d, dir, reached := between(t, before, after), makeTree(t, before), false
					conflicts, err := applyWith(t, d, dir, lacks, atChange(n, func() error {
						reached = true
						return errors.Join(save(dir+"/"+name), os.Chmod(dir+"/"+name, 0o644))
					}))
					must(t, err)
					want := maps.Clone(after) // the save came after the comparison
					if conflicts != nil {
						want = maps.Clone(before)
					}
					if reached {
						want[name] = "mine"
					}
					wantTree(t, dir, want)
					return reached
				})
			})
		}
	}
}

// The first save is displaced by the swap. The second, or a kill, comes at any later point, the rollback included.
func TestADisplacedSaveSurvivesWhateverFollows(t *testing.T) {
	before, after := files{"a": "1", "b": "2"}, files{"a": "3", "b": "4", "d/c": "5"}
	for _, second := range []string{"kill", "a", "b", "d/c"} {
		t.Run(second, func(t *testing.T) {
			atEveryChange(t, func(t *testing.T, lacks []string, n int) bool {
				d, dir, saved, reached := between(t, before, after), makeTree(t, before), false, false
				wanted := []string{"644:mine"}
				later := atChange(n, func() error {
					reached = true
					if second == "kill" {
						return errKilled
					}
					if os.WriteFile(dir+"/~", []byte("again"), 0o600) == nil && os.Rename(dir+"/~", dir+"/"+second) == nil {
						wanted = append(wanted, "600:again")
					}
					return nil
				})
				_, err := applyWith(t, d, dir, lacks, func(operation string) error {
					if saved {
						return later(operation)
					}
					if saved = operation == "rename"; saved {
						return errors.Join(saveByRename(dir+"/a"), os.Chmod(dir+"/a", 0o644))
					}
					return nil
				})
				if errors.Is(err, errKilled) {
					_, err = applyWith(t, d, dir, lacks, nil)
					wantTree(t, dir, files{"a": "mine", "b": "2"})
				}
				must(t, err)
				if second == "a" {
					wanted = wanted[len(wanted)-1:] // the person may have replaced their own save
				}
				got := readTree(t, dir)
				for _, value := range wanted {
					if !slices.Contains(slices.Collect(maps.Values(got)), value) || strings.Contains(fmt.Sprint(got), " .planwatchd-") {
						t.Errorf("want %q and no temporary file in %q", value, got)
					}
				}
				return reached
			})
		})
	}
}

func TestAFileThatIsHeldOpenIsNotReplaced(t *testing.T) {
	before, after := files{"a": "1", "b": "2"}, files{"a": "3", "b": "4"}
	for _, moment := range []string{"", "exchange"} {
		d, dir := between(t, before, after), makeTree(t, before)
		var editor *os.File
		hold := func(operation string) (err error) {
			if operation == moment && editor == nil {
				editor, err = os.OpenFile(dir+"/b", os.O_WRONLY|os.O_APPEND, 0)
			}
			return err
		}
		skipWithoutLeases(t, dir+"/b")
		must(t, hold(""))
		if _, err := applyWith(t, d, dir, nil, hold); !fault.Is(err, fault.Busy) {
			t.Fatalf("Apply = %v", err)
		}
		_, err := editor.WriteString(" more")
		must(t, errors.Join(err, editor.Close()))
		wantTree(t, dir, files{"a": "1", "b": "2 more"})
	}
}

func skipWithoutLeases(t *testing.T, name string) {
	writer, err := os.OpenFile(name, os.O_WRONLY, 0)
	must(t, err)
	defer writer.Close()
	reader, err := os.Open(name)
	must(t, err)
	defer reader.Close()
	if !safefile.HasWriter(reader) {
		t.Skip("this system does not show who has a file open")
	}
}

func TestARollbackLeavesTheSameChangeBySomeoneElse(t *testing.T) {
	d, dir := between(t, files{"a": "1", "b": "1"}, files{"a": "2", "b": "2"}), makeTree(t, files{"a": "2", "b": "1"})
	_, _ = applyWith(t, d, dir, nil, atChange(2, kill))
	must(t, saveInPlace(dir+"/b"))
	if conflicts, err := Apply(t.Context(), d, dir); err != nil || !slices.Equal(conflicts, []string{"b"}) {
		t.Errorf("Apply = %q, %v", conflicts, err)
	}
	wantTree(t, dir, files{"a": "2", "b": "mine"})
}

func TestAFileAddedMeanwhileKeepsItsFolder(t *testing.T) {
	before := files{"d/a": "1"}
	wantApplied(t, between(t, before, nil), makeTree(t, files{"d/a": "1", "d/b": "2"}), nil, files{"d/b": "2"})
}

func TestAFolderThatBecomesALinkIsNotFollowed(t *testing.T) {
	before, after := files{"d/a": "1", "d/b": "2"}, files{"d/a": "3", "d/c": "4"}
	atEveryChange(t, func(t *testing.T, lacks []string, n int) bool {
		dir, outside, reached := makeTree(t, before), makeTree(t, files{"a": "1", "b": "2"}), false
		_, _ = applyWith(t, between(t, before, after), dir, lacks, atChange(n, func() error {
			reached = true
			return errors.Join(os.Rename(dir+"/d", dir+"/moved"), os.Symlink(outside, dir+"/d"))
		}))
		wantTree(t, outside, files{"a": "1", "b": "2"})
		return reached
	})
}

func TestAnUnreadableFileIsAClearError(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads everything")
	}
	d, dir := between(t, files{"a": "1"}, files{"a": "2"}), makeTree(t, files{"a": "000:1"})
	_, errPrepare := Prepare(t.Context(), d, dir, filepath.Join(t.TempDir(), "prepared"))
	_, errApply := Apply(t.Context(), d, dir)
	for _, err := range []error{errPrepare, errApply} {
		if err == nil || err.Error() != "cannot read a: permission denied" || fault.From(err).Hint.String() == "" {
			t.Errorf("error: %v", err)
		}
	}
}

func TestCancellingChangesNothing(t *testing.T) {
	before, after := everyKind()
	dir := makeTree(t, before)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Apply(ctx, between(t, before, after), dir); !errors.Is(err, context.Canceled) {
		t.Errorf("Apply = %v", err)
	}
	wantTree(t, dir, before)
}

func TestManySmallFilesLandWithFewSyncsAndANewTime(t *testing.T) {
	before, after := files{}, files{}
	for i := range 100 {
		before[fmt.Sprint(i%10, "/", i)], after[fmt.Sprint(i%10, "/", i)] = "1", "2"
	}
	d, dir, syncs, start := between(t, before, after), makeTree(t, before), 0, time.Now()
	_, err := applyWith(t, d, dir, nil, func(operation string) error {
		if operation == "sync" {
			syncs++
		}
		return nil
	})
	must(t, err)
	if info, _ := os.Stat(dir + "/0/0"); syncs > 4 || info.ModTime().Before(start) {
		t.Errorf("%d syncs; written at %v, started at %v", syncs, info.ModTime(), start)
	}
}

func TestALargeFileIsStreamed(t *testing.T) {
	const size = 40 << 20
	before, after := files{"a": strings.Repeat("1", size)}, files{"a": strings.Repeat("2", size)}
	d, dir, dest := Reverse(between(t, after, before)), makeTree(t, before), filepath.Join(t.TempDir(), "prepared")
	var start, end runtime.MemStats
	runtime.ReadMemStats(&start)
	_, err := Prepare(t.Context(), d, dir, dest)
	must(t, err)
	_, err = Apply(t.Context(), open(t, dest), dir)
	must(t, err)
	runtime.ReadMemStats(&end)
	if used := end.TotalAlloc - start.TotalAlloc; used > size/4 || !maps.Equal(readTree(t, dir), after.full()) {
		t.Errorf("%d bytes were allocated, or the file is wrong", used)
	}
}

func BenchmarkLanding16000Files(b *testing.B) {
	added, edited := files{}, files{}
	for i := range 16000 {
		name := fmt.Sprintf("deps/p%d/lib/m%d/f%d.js", i/80, i/8, i)
		added[name], edited[name] = strings.Repeat("one line\n", 100), strings.Repeat("another\n", 100)
	}
	for name, sides := range map[string][2]files{"add": {nil, added}, "replace": {added, edited}, "remove": {added, nil}} {
		b.Run(name, func(b *testing.B) {
			d, dest := between(b, sides[0], sides[1]), filepath.Join(b.TempDir(), "prepared")
			for b.Loop() {
				b.StopTimer()
				dir := makeTree(b, sides[0])
				b.StartTimer()
				_, errPrepare := Prepare(b.Context(), d, dir, dest)
				conflicts, err := Apply(b.Context(), open(b, dest), dir)
				if errPrepare != nil || err != nil || conflicts != nil {
					b.Fatal(errPrepare, err, conflicts)
				}
			}
		})
	}
}
