package workcopy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"planwatchd/internal/work/git"
)

// rawAttributes outranks the project's .gitattributes, so that git takes and gives every file as it is.
const rawAttributes = "* -text -filter -ident !eol !working-tree-encoding\n"

// throwawayConfig overrides the user's settings that would run their programs, wait for them, or outlast the agent.
const throwawayConfig = `[core]
	bare = false
	fileMode = true
	symlinks = true
	autocrlf = false
	fsmonitor = false
	hooksPath = /dev/null
	logAllRefUpdates = true
[user]
	name = planwatchd
	email = planwatchd@localhost
[commit]
	gpgSign = false
[tag]
	gpgSign = false
[gc]
	auto = 0
[maintenance]
	auto = false
`

// writeRepository gives the copy a new .git, whose HEAD and index have the files that git does not ignore.
func (c *Copy) writeRepository(ctx context.Context, t trees, s *scan, m, previous *manifest) error {
	m.Packs = c.usablePacks(previous, m.Format)
	b := newCommitBuilder(s, m)
	staged := b.stage(m.Entries)
	head := b.commit(staged)

	user := s.repos[""]
	files := map[string]string{
		"HEAD":                    "ref: refs/heads/main\n",
		"config":                  formatConfig(user),
		"objects/info/alternates": b.alternates,
		"refs/heads/":             "",
	}
	if err := c.resetStore(m.Packs, files); err != nil {
		return err
	}
	if len(b.missing) > 0 {
		p, err := c.writePack(ctx, t, m.Format, b.missing)
		if err != nil {
			return err
		}
		m.Packs = append(m.Packs, p)
	}

	files["config"] += throwawayConfig
	files["index"] = string(m.Format.EncodeIndex(staged))
	files["info/attributes"] = rawAttributes
	files["info/exclude"] = excludes(m)
	switch {
	case user.Head.Branch != "":
		files["HEAD"] = "ref: refs/heads/" + user.Head.Branch + "\n"
		files["refs/heads/"+user.Head.Branch] = head + "\n"
	case user.Head.Commit != "":
		files["HEAD"] = head + "\n"
	default:
		files["refs/heads/main"] = head + "\n"
	}
	if user.Shallow != "" {
		files["shallow"] = user.Shallow
	}
	err := writeGitDir(t.copy, files, func(dir folder, name string) bool {
		st, err := dir.stat(name)
		return err == nil && slices.ContainsFunc(m.Packs, func(p pack) bool {
			return name == p.files()[0] && st.Stamp == p.InCopy[0] || name == p.files()[1] && st.Stamp == p.InCopy[1]
		})
	})
	if err != nil {
		return err
	}
	return c.supplyPacks(t, m.Packs)
}

func formatConfig(user git.Description) string {
	config := fmt.Sprintf("[core]\n\tignoreCase = %t\n", user.Excludes.FoldCase)
	if user.Format.SHA256 {
		return config + "\trepositoryFormatVersion = 1\n[extensions]\n\tobjectFormat = sha256\n"
	}
	return config + "\trepositoryFormatVersion = 0\n"
}

// isStaged reports whether the throwaway repository has an entry.
func isStaged(e *entry) bool {
	return !e.isFolder() && e.IgnoredAt == 0 && (e.Status.Stamp.Size <= maxInMemory || e.Committed)
}

// excludes returns the user's rules, and one for each file that git would otherwise call untracked:
// those that are too large to stage, and those that a repository inside the project ignores by rules of its own.
func excludes(m *manifest) string {
	var rules strings.Builder
	for _, file := range m.Rules.Regions[""].Files {
		rules.WriteString(strings.TrimPrefix(file.Text, "\ufeff") + "\n")
	}
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	for _, e := range m.Entries {
		dir, _ := split(e.Path)
		isLarge := e.isFile() && e.IgnoredAt == 0 && !isStaged(e)
		if isLarge || e.IgnoredAt == len(e.Path) && m.Rules.regionOf(dir) != "" {
			rules.WriteString("/" + literal.Replace(e.Path) + "\n")
		}
	}
	return rules.String()
}

// writeGitDir makes the .git in a folder hold the files, and of what it had, only the packs that keep accepts.
// A path that ends in a slash is a folder.
func writeGitDir(top folder, files map[string]string, keep func(packs folder, name string) bool) error {
	for _, level := range [][2]string{{".git", "objects"}, {".git/objects", "pack"}, {".git/objects/pack", ""}} {
		dir, err := top.ensurePath(level[0])
		if err != nil {
			return err
		}
		err = dir.keepOnly(func(name string) bool { return name == level[1] || level[1] == "" && keep(dir, name) })
		dir.close()
		if err != nil {
			return err
		}
	}
	for path, content := range files {
		if strings.Contains(path, "..") {
			return fmt.Errorf("%q is not the name of a branch", path)
		}
		parent, name := split(".git/" + path)
		dir, err := top.ensurePath(parent)
		if err != nil {
			return err
		}
		if name != "" {
			err = dir.write(name, 0o644, []byte(content))
		}
		dir.close()
		if err != nil {
			return err
		}
	}
	return nil
}
