package format

import (
	"slices"
	"testing"
)

func TestPointerFilesNameTheCurrentPlan(t *testing.T) {
	tests := []struct {
		file, content string
		want          []string
	}{
		{".specify/feature.json", `{"feature_directory": "specs/004-a"}`, []string{"specs/004-a/tasks.md"}},
		{".specify/feature.json", `{"feature_directory": `, nil},
		{".planning/.active_plan", "tides\r\n", []string{".planning/tides/task_plan.md"}},
		{".planning/.active_plan", "\n", nil},
		{
			"conductor/tracks.md",
			"- [x] **Track: A**\n  *Link: [./tracks/a/](./tracks/a/)*\n" +
				"## [~] Track: B\n*Link: [b](./conductor/tracks/b/)*\n- [ ] [C](tracks/c/index.md)\n",
			[]string{"conductor/tracks/b/plan.md", "conductor/tracks/c/plan.md"},
		},
	}
	pointers := Pointers()
	for _, test := range tests {
		i := slices.IndexFunc(pointers, func(p Pointer) bool { return p.File == test.file })
		if got := pointers[i].ByFile(test.content); !slices.Equal(got, test.want) {
			t.Errorf("%s with %q points to %q, want %q", test.file, test.content, got, test.want)
		}
	}
}
