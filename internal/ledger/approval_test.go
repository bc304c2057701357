package ledger_test

import (
	"testing"

	"planwatchd/internal/ledger"
)

func TestAPinnedPermissionEndsWithItsFolder(t *testing.T) {
	first := ledger.Folder{Inode: 7, Born: 1}
	for _, other := range []ledger.Folder{{Inode: 7, Born: 2}, {Inode: 8, Born: 1}, {Inode: 7, Handle: "aa"}} {
		l := ledger.New("/p")
		l.ApproveAlways()
		l.TieFormat1(first)
		pinned := []ledger.Permission{{Standing: true, Folder: first}, {Standing: true}} // the second is from format 1
		expect := func(when string, want bool) {
			for _, permission := range pinned {
				if l.StillPermits("plan.md", permission) != want {
					t.Errorf("%s %+v: %+v is permitted: %t", when, other, permission, !want)
				}
			}
		}
		l.NoteFolder(first)
		expect("before", true)
		l.NoteFolder(other)
		expect("in", false)
		l.ApproveAlways()
		expect("after approving", false)
	}
}
