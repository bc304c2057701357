package format

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"planwatchd/internal/plan"
)

// Pointer is how a tool says which of its plans is the current one.
type Pointer struct {
	// File holds the answer, unless the variable does. It and the answers start from the tool's project.
	File     string
	Variable string
	// Format is the tool's.
	Format plan.FormatName
	// names returns what the file names, the current one first.
	names  func(content string) []string
	planOf func(name string) string
}

// IsFor reports whether a plan is one of the pointer's tool.
func (p Pointer) IsFor(of *plan.Plan) bool { return p.Format == of.Format.Name }

// Pointers returns those of spec-kit, planning-with-files and Conductor.
func Pointers() []Pointer {
	return []Pointer{
		{
			File:     ".specify/feature.json",
			Format:   "spec-kit",
			Variable: "SPECIFY_FEATURE_DIRECTORY",
			names:    featureDirectory,
			planOf:   func(dir string) string { return path.Join(dir, "tasks.md") },
		},
		{
			File:     ".planning/.active_plan",
			Format:   "planning-with-files",
			Variable: "PLAN_ID",
			names:    func(content string) []string { return []string{strings.TrimSpace(content)} },
			planOf:   func(id string) string { return path.Join(".planning", id, "task_plan.md") },
		},
		{
			File:   "conductor/tracks.md",
			Format: "conductor",
			names:  unfinishedTracks,
			planOf: func(id string) string { return path.Join("conductor/tracks", id, "plan.md") },
		},
	}
}

// ByVariable returns the path of the plan that the environment names, if it names one.
func (p Pointer) ByVariable(getenv func(string) string) []string {
	if p.Variable == "" {
		return nil
	}
	return p.plansOf([]string{getenv(p.Variable)})
}

// ByFile returns the paths of the plans that the content of File names. The first that exists is the current one.
func (p Pointer) ByFile(content string) []string {
	if content == "" {
		return nil
	}
	return p.plansOf(p.names(content))
}

func (p Pointer) plansOf(names []string) (paths []string) {
	for _, name := range names {
		if name != "" {
			paths = append(paths, p.planOf(name))
		}
	}
	return paths
}

func featureDirectory(content string) []string {
	var feature struct {
		Directory string `json:"feature_directory"`
	}
	_ = json.Unmarshal([]byte(content), &feature) // a broken file points nowhere
	return []string{feature.Directory}
}

// unfinishedTracks reads entries that are bullets or headings, each with a link on its own line or a later one.
func unfinishedTracks(content string) (ids []string) {
	entry := regexp.MustCompile(`^(?:[-*+]|#+)\s+\[(.)\]\s`)
	link := regexp.MustCompile(`tracks/([^/\s)\]]+)`)
	unfinished := false
	for line := range strings.Lines(content) {
		if marker := entry.FindStringSubmatch(line); marker != nil {
			unfinished = marker[1] == " " || marker[1] == "~"
		}
		if id := link.FindStringSubmatch(line); id != nil && unfinished {
			ids = append(ids, id[1])
			unfinished = false
		}
	}
	return ids
}

// AsNewestFolder returns the plan that planning-with-files takes if nothing points to one and dir is
// its newest folder, and a test for the plans that it then passes over. file is "" for another folder.
func AsNewestFolder(dir string) (file string, superseded func(file string) bool) {
	const folders, name = ".planning", "task_plan.md"
	if path.Dir(dir) != folders {
		return "", nil
	}
	return path.Join(dir, name), func(file string) bool { return file == name || path.Dir(path.Dir(file)) == folders }
}
