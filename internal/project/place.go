package project

import (
	"os"
	"path"
	"slices"
	"strings"

	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/attempt"
)

// PlaceOf says where a plan is, for a prompt. One whose name says nothing has a folder to itself, as a spec does.
func (p *Project) PlaceOf(f *planfiles.File) attempt.Place {
	place := attempt.Place{Path: f.Path}
	dir, name := path.Split(f.Path)
	if dir == "" || !slices.Contains([]string{"tasks.md", "plan.md", "todo.md"}, strings.ToLower(name)) {
		return place
	}
	entries, _ := os.ReadDir(p.Files.Abs(dir)) // the agent has the path
	for _, entry := range entries {
		switch {
		case entry.Name() == name || strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			place.Beside = append(place.Beside, dir+entry.Name()+"/")
		case path.Ext(entry.Name()) == ".md":
			place.Beside = append(place.Beside, dir+entry.Name())
		}
	}
	return place
}
