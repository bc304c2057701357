package workcopy

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// randomScript changes paths of every class in every way. A command that does not apply fails, and is passed over.
func randomScript(random *rand.Rand, commands int) string {
	names := []string{"a", "b", "src", "node_modules", ".env", "x.log", ".mcp.json", "plan.md"}
	path := func() string {
		parts := make([]string, 1+random.IntN(2))
		for i := range parts {
			parts[i] = names[random.IntN(len(names))]
		}
		return strings.Join(parts, "/")
	}
	forms := []string{
		"echo $$ >> P", "mkdir -p P", "mkdir -p P && echo 1 > P/a", "rm -rf P", "rm -rf P && echo 2 > P",
		"rm -rf P && mkdir P && echo 3 > P/b", "rm -rf P && ln -s nowhere/to/go P", "chmod u+x P", "mv P Q",
	}
	script := "set +e\n"
	for range commands {
		script += strings.NewReplacer("P", path(), "Q", path()).Replace(forms[random.IntN(len(forms))]) + "\n"
	}
	return script + "true"
}

func TestWhatWasCheckedIsWhatLands(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			r := newRig(t, project+"rm -r build\n"+randomScript(random, 12))
			for range 3 {
				r.sync()
				r.wantSameTrees()
				r.equal(r.agent("git status --porcelain"), "")
				script := randomScript(random, 8)
				t.Log(script)
				r.agent(script)
				lands, _, _ := strings.Cut(r.capture(""), "|")
				r.equal(r.capture(""), strings.TrimSpace(lands))
				r.land()
				r.wantSameTrees()
				r.user(randomScript(random, 3))
			}
		})
	}
}
