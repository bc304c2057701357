package store_test

import (
	"os"
	"path/filepath"
	"testing"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/store"
)

func TestAWorkLogIsOutsideTheCapsOnEndedPlans(t *testing.T) {
	p := store.Open(t.TempDir(), nil).Root("/project").Plan("key")
	kept := filepath.Join(p.WorkLogDir(), "kept.zip")
	for _, err := range []error{
		p.SaveOutline(plan.Outline{}), os.MkdirAll(p.WorkLogDir(), 0o700), os.WriteFile(kept, make([]byte, 1<<20), 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if bytes, _ := p.Sizes(); bytes == 0 || bytes >= 1<<20 {
		t.Errorf("the plan counts as %d bytes", bytes)
	}
	if err := p.Delete(); err != nil || !safefile.Exists(kept) {
		t.Errorf("the work log went with the rest: %v", err)
	}
	if err := p.DeleteWork(); err != nil || safefile.Exists(filepath.Dir(p.WorkLogDir())) {
		t.Errorf("the plan's folder stays: %v", err)
	}
}
