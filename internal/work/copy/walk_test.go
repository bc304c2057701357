package workcopy

import (
	"testing"
	"time"
)

func TestWhatIsRememberedOfAWalkHidesNoChange(t *testing.T) {
	r := newRig(t, "git init -q; mkdir a; echo 1 > a/old; commit")
	r.sync()
	time.Sleep(time.Until(stampOf(r.copy.CopyTop() + "/a").settlesAt()))
	r.equal(r.capture(""), "")
	r.agent("touch -r a ../time; echo 2 > a/new; touch -r ../time a; rm ../time")
	r.equal(r.capture(""), "+a/new")

	r.user("echo 3 > a/old; commit")
	r.sync()
	r.equal(r.copy.Uncommitted([]string{"a/old"}), "[]")
}
