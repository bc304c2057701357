package ledger_test

import (
	"testing"

	"planwatchd/internal/rules/approval"
)

func TestAPinnedApprovalEndsWithItsFolder(t *testing.T) {
	first := approval.Folder{Inode: 7, Born: 1}
	for _, other := range []approval.Folder{{Inode: 7, Born: 2}, {Inode: 8, Born: 1}, {Inode: 7, Handle: "aa"}} {
		r := newRoot()
		r.edit(todo)
		p := r.files["a.md"]
		r.NoteFolder(first)
		r.ApproveAlways()
		pinned, _ := r.ApprovalFor(p, nil)
		expect := func(when string, want bool) {
			if r.Permits(pinned, nil, p, nil) != want {
				t.Errorf("%s %+v it is permitted: %t", when, other, !want)
			}
		}
		r.NoteFolder(first)
		expect("before", true)
		r.NoteFolder(other)
		expect("in", false)
		r.ApproveAlways()
		expect("after approving", false)
	}
}
