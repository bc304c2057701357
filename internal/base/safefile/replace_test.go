package safefile

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func stat(t *testing.T, path string) fs.FileInfo {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	return info
}

func TestEveryRouteKeepsTheModeAndLeavesNothingBehind(t *testing.T) {
	eachRoute(t, func(t *testing.T, rt route) {
		for _, next := range [][]byte{plan("FAILED"), plan("SUCCESS"), plan("IN_PROGRESS"), {}} {
			r := newRace(t)
			r.Next = next
			must(t, os.Chmod(r.Path, 0o762))
			must(t, rt.run(t.Context(), r))
			path, want := r.Path, r.Next
			if rt.move {
				path, want = r.To, r.Old
			}
			wantOnly(t, path, want)
			if mode := stat(t, path).Mode(); mode != 0o762 {
				t.Errorf("mode became %v", mode)
			}
		}
	})
}

func TestEveryRouteRefusesOtherContent(t *testing.T) {
	eachRoute(t, func(t *testing.T, rt route) {
		r := newRace(t)
		for _, content := range [][]byte{{}, r.Old[:10], plan("SUCCESS"), []byte(string(r.Old) + "\n")} {
			put(t, r.Path, content)
			wantErr(t, rt.run(t.Context(), r), ErrChanged)
			wantOnly(t, r.Path, content)
		}
		must(t, os.Remove(r.Path))
		wantErr(t, rt.run(t.Context(), r), fs.ErrNotExist)
	})
}

func TestEveryRouteTakesTheLongestName(t *testing.T) {
	eachRoute(t, func(t *testing.T, rt route) {
		r := raceIn(t.TempDir(), "FAILED")
		r.Path = filepath.Join(filepath.Dir(r.Path), strings.Repeat("計", 84)+".md")
		r.To = filepath.Join(filepath.Dir(r.Path), strings.Repeat("画", 84)+".md")
		put(t, r.Path, r.Old)
		must(t, rt.run(t.Context(), r))
	})
}

func TestEqualBytesAreNotWritten(t *testing.T) {
	r := newRace(t)
	past := time.Unix(1e9, 0)
	must(t, os.Chtimes(r.Path, past, past))
	must(t, Replace(t.Context(), r.Path, r.Old, r.Old, nil))
	if got := stat(t, r.Path).ModTime(); !got.Equal(past) {
		t.Errorf("modified at %v", got)
	}
}

func TestPagerDoesNotStallAWrite(t *testing.T) {
	needLeases(t)
	r := newRace(t)
	pager := open(t, r.Path, os.O_RDONLY)
	must(t, Replace(t.Context(), r.Path, r.Old, r.Next, nil))
	wantOnly(t, r.Path, r.Next)
	if shown, err := io.ReadAll(pager); err != nil || !bytes.Equal(shown, r.Old) {
		t.Errorf("the pager's file changed under it: %v", err)
	}

	open(t, r.Path, os.O_RDONLY)
	must(t, replacement{kernel: &rigged{noExchange: true}, path: r.Path, old: r.Next, next: r.Old}.run(t.Context()))
	must(t, Move(ended(t), r.Path, r.To, r.Old))
	wantOnly(t, r.To, r.Old)
}

func TestWriterIsNotMistakenForAPager(t *testing.T) {
	needLeases(t)
	r := newRace(t)
	open(t, r.Path, os.O_WRONLY)
	ctx, cancel := context.WithTimeout(t.Context(), readerWait*3/2)
	defer cancel()
	wantErr(t, Replace(ctx, r.Path, r.Old, r.Next, nil), ErrBusy)
	wantOnly(t, r.Path, r.Old)
}

func TestReadOnlyFileIsRefused(t *testing.T) {
	eachRoute(t, func(t *testing.T, rt route) {
		if rt.move {
			t.Skip("moving changes only the folder")
		}
		r := newRace(t)
		must(t, os.Chmod(r.Path, 0o444))
		wantErr(t, rt.run(t.Context(), r), fs.ErrPermission)
		wantOnly(t, r.Path, r.Old)
	})
}

func TestReadOnlyFolderAllowsOnlyWritingInPlace(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("no folder is read-only to root")
	}
	for _, rt := range routes() {
		if rt.pager {
			continue
		}
		r := newRace(t)
		dir := filepath.Dir(r.Path)
		must(t, os.Chmod(dir, 0o555))
		t.Cleanup(func() { _ = os.Chmod(dir, 0o755) })
		if !rt.move {
			must(t, rt.run(t.Context(), r))
			wantOnly(t, r.Path, r.Next)
			continue
		}
		r.To = filepath.Join(t.TempDir(), "done.md")
		wantErr(t, rt.run(t.Context(), r), fs.ErrPermission)
		wantOnly(t, r.Path, r.Old)
		if len(files(t, r.To)) > 0 {
			t.Errorf("%s left a copy", rt.name)
		}
	}
}

func TestMoveNeverReplaces(t *testing.T) {
	for _, k := range []rigged{{}, {noRenameNew: true}, {noRenameNew: true, noLink: true}} {
		r := newRace(t)
		r.To = filepath.Join(t.TempDir(), "done.md")
		put(t, r.To, []byte(edit))
		m := move{&k, r.Path, r.To, r.Old}
		wantErr(t, m.run(t.Context()), fs.ErrExist)
		wantOnly(t, r.Path, r.Old)
		wantOnly(t, r.To, []byte(edit))

		must(t, os.Remove(r.To))
		must(t, m.run(t.Context()))
		wantOnly(t, r.To, r.Old)
	}
}

func TestMoveAcrossFileSystems(t *testing.T) {
	other, err := os.MkdirTemp("/dev/shm", "safefile") //nolint:usetesting // must be on another file system
	if err != nil {
		t.Skip("no second file system:", err)
	}
	defer os.RemoveAll(other)
	r := newRace(t)
	r.To = filepath.Join(other, "done.md")
	must(t, Move(t.Context(), r.Path, r.To, r.Old))
	wantOnly(t, r.To, r.Old)
	if len(files(t, r.Path)) > 0 {
		t.Error("the source is still there")
	}
}

func TestReplaceStartKeepsWhatWasAppendedAndNothingElse(t *testing.T) {
	for _, c := range []struct{ old, found, want string }{
		{"a long line\n", "a long line\nmore\n", "new\nmore\n"},
		{"a\n", "a\nmore", "new\nmore"},
		{"a\n", "b\nmore\n", "b\nmore\n"},
		{"half a", "half a line\n", "half a line\n"},
	} {
		path := newRace(t).Path
		put(t, path, []byte(c.found))
		if err := ReplacePrefix(t.Context(), path, []byte(c.old), []byte("new\n"), nil); c.want == c.found {
			wantErr(t, err, ErrChanged)
		}
		wantOnly(t, path, []byte(c.want))
	}
}

// badDisk fails each sync, and notes what is written whole.
type badDisk struct {
	host
	whole *[]byte
}

func (badDisk) sync(*os.File) error { return syscall.EIO }

func (k badDisk) writeWhole(f *os.File, data []byte) error {
	*k.whole = data
	return k.host.writeWhole(f, data)
}

func TestAFailedSyncLeavesTheWholeFileForTheNext(t *testing.T) {
	needLeases(t)
	r := newRace(t)
	var whole []byte
	err := replacement{kernel: badDisk{whole: &whole}, path: r.Path, old: r.Old, next: r.Next}.run(t.Context())
	wantErr(t, err, syscall.EIO)
	wantOnly(t, r.Path, r.Next)
	if !bytes.Equal(whole, r.Next) {
		t.Errorf("%d of %d bytes were written again", len(whole), len(r.Next))
	}
}
