package main

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers is the architecture, by folder, from the top. A name stands for a package and those under it.
// A package imports only from its own row and the rows below.
var layers = []string{
	"cmd",
	"cli daemon api hooks",
	"app",
	"project",
	"recover view",
	"rules",
	"engine shell config",
	"plan agent",
	"work host watch",
	"base packaging",
}

// isSharedRule reports the one import that leads upwards: the work tree's packages sort files by the rules of landing.
func isSharedRule(importer, imported string) bool {
	return isUnder(importer, "work") && imported == "rules/landing"
}

// pure names the packages that do no I/O, and import only each other.
const pure = "recover view rules engine shell plan agent work/change " +
	"base/fault base/hint base/text base/lazyregexp base/proc/procid"

// effects are the imports that a pure package may not have.
const effects = "os io net syscall log path/filepath math/rand crypto/rand golang.org/x/sys"

// private gives, for each package that is not for everyone, the folders that may import it.
var private = map[string]string{
	"project":                "app",
	"project/store":          "app project",
	"project/migrate":        "app",
	"project/worklog":        "app project",
	"project/undo":           "app project",
	"plan/format/andor":      "plan/format",
	"plan/format/checklist":  "plan/format",
	"plan/format/crashproof": "plan/format",
}

// isUnder reports whether a package is one of some folders, which are separated by spaces, or lies in one.
func isUnder(name, folders string) bool {
	return slices.ContainsFunc(strings.Fields(folders), func(f string) bool { return strings.HasPrefix(name+"/", f+"/") })
}

// layerOf returns the row of a package, or -1.
func layerOf(name string) int {
	return slices.IndexFunc(layers, func(folders string) bool { return isUnder(name, folders) })
}

// ourName returns the path of one of our packages without the module's name and internal/.
func ourName(path string) (name string, isOurs bool) {
	name, isOurs = strings.CutPrefix(path, "planwatchd/")
	return strings.TrimPrefix(name, "internal/"), isOurs
}

func TestImportsFollowTheLayers(t *testing.T) {
	out, err := exec.Command("go", "list", "-buildvcs=false", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".", "../../internal/...", "../../packaging/...").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("go list: %s", exit.Stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		name, _ := ourName(paths[0])
		if layerOf(name) < 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, path := range paths[1:] {
			other, isOurs := ourName(path)
			if isOurs && layerOf(other) < layerOf(name) && !isSharedRule(name, other) {
				t.Errorf("%s imports %s, which is above it", name, other)
			}
			if allowed, isPrivate := private[other]; isOurs && isPrivate && !isUnder(name, allowed) {
				t.Errorf("%s imports %s, which is only for %s", name, other, allowed)
			}
			if isUnder(name, pure) && (isUnder(path, effects) || isOurs && !isUnder(other, pure)) {
				t.Errorf("%s must do no I/O, but imports %s", name, path)
			}
		}
	}
}
