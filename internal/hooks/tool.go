package hooks

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"planwatchd/internal/app/sessions"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/shell/script"
)

// mostFiles bounds the work for a tool that names very many Markdown files.
const mostFiles = 50

// toolUse says which plans the tool of a post-tool call may have changed.
func (c *call) toolUse() (use sessions.ToolUse) {
	patched := patchedFiles(c.command)
	editors := c.profile.Payload.EditTools
	if len(editors) == 0 || slices.Contains(editors, c.toolName) {
		use.Edited = markdownFiles(c.folder(), c.filePath)
	} else {
		use.Named = markdownFiles(c.folder(), c.filePath)
	}
	if strings.HasPrefix(strings.TrimSpace(c.command), "*** Begin Patch") {
		use.Edited = append(use.Edited, markdownFiles(c.folder(), patched...)...)
		return use
	}
	if !strings.Contains(c.command, "planwatchd") && !strings.Contains(strings.ToLower(c.command), ".md") {
		return use
	}
	words := script.Words(c.command)
	folders := c.foldersAmong(words)
	for _, folder := range folders {
		use.Named = append(use.Named, markdownFiles(folder, slices.Concat(words, patched)...)...)
	}
	if changesPlan(words) {
		use.MarkedIn = folders
		for _, folder := range folders {
			use.MarkedFiles = append(use.MarkedFiles, markdownFiles(folder, planArguments(words)...)...)
		}
	}
	return use
}

// patchedFiles returns the paths that a patch in Codex's notation writes.
func patchedFiles(patch string) (files []string) {
	if !strings.Contains(patch, "*** Begin Patch") {
		return nil
	}
	header := regexp.MustCompile(`(?m)^\*\*\* (?:Add File|Update File|Move to): (.+)$`)
	for _, match := range header.FindAllStringSubmatch(patch, -1) {
		files = append(files, strings.TrimSpace(match[1]))
	}
	return files
}

// markdownFiles returns the absolute paths of those words that name Markdown files.
func markdownFiles(folder string, words ...string) (files []string) {
	for _, word := range words {
		file := absolute(folder, strings.TrimPrefix(word, "--plan="))
		if planfiles.IsMarkdown(word) && len(files) < mostFiles && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// foldersAmong returns the session's folder, and those that a command changes to.
func (c *call) foldersAmong(words []string) []string {
	folders := []string{c.folder()}
	for i, word := range words[:max(0, len(words)-1)] {
		if slices.Contains([]string{"cd", "-C", "--directory"}, word) && len(folders) < mostFiles {
			folders = append(folders, absolute(c.folder(), words[i+1]))
		}
	}
	return folders
}

// planArguments returns the words that a command gives to --plan.
func planArguments(words []string) (named []string) {
	for i, word := range words {
		if strings.HasPrefix(word, "--plan=") || i > 0 && words[i-1] == "--plan" {
			named = append(named, word)
		}
	}
	return named
}

// changesPlan reports whether a command has planwatchd write a plan for its caller.
func changesPlan(words []string) bool {
	i := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == "planwatchd" })
	return i >= 0 && slices.ContainsFunc(words[i:], func(word string) bool {
		return slices.Contains([]string{"mark", "new", "retry", "recover"}, word)
	})
}

func absolute(folder, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(folder, name)
	}
	if abs, err := filepath.Abs(name); err == nil {
		return abs
	}
	return name
}
