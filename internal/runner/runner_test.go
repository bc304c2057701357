package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planwatchd/internal/config"
	"planwatchd/internal/ops"
	"planwatchd/internal/plan"
	"planwatchd/internal/runner"
	"planwatchd/internal/store"
	"planwatchd/internal/workspace"
)

// BenchmarkRun is for profiles of what a run costs besides its commands.
func BenchmarkRun(b *testing.B) {
	for _, actions := range []int{200, 2000} {
		b.Run(fmt.Sprint(actions), func(b *testing.B) {
			root, err := workspace.Folder(b.TempDir())
			if err != nil {
				b.Fatal(err)
			}
			o := ops.New(config.Default(), config.Paths{State: b.TempDir()})
			if err := o.ApproveAlways(b.Context(), root); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				src := "Status: in_progress\n- AND: all [PENDING]\n" + strings.Repeat("  - ACTION: Do one more thing [PENDING]\n    - Run: `true`\n", actions)
				if err := os.WriteFile(filepath.Join(root, plan.AndOrFile), []byte(src), 0o600); err != nil {
					b.Fatal(err)
				}
				if run, err := runner.Foreground(b.Context(), o, ops.Target{Root: root}, nil, nil); err != nil || run.State != store.Completed {
					b.Fatal(run, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*actions), "µs/action")
		})
	}
}
