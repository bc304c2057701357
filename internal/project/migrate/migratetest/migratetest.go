// Package migratetest installs the state fixtures of package migrate for tests.
package migratetest

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
)

// Where the fixtures were written.
const (
	fixtureRoot  = "/tmp/fixture/project"
	fixtureState = "/tmp/fixture/state"
)

// Install copies a fixture as if it had been written for a root and a state folder, and its approvals given there.
// Its other files go beside the root.
func Install(fixture, root, state string) error {
	err := errors.Join(os.MkdirAll(root, 0o755), os.Chmod(root, 0o755)) // snapshots hold the modes
	if err != nil {
		return err
	}
	rewrite, err := rewriter(fixture, root, state)
	if err != nil {
		return err
	}
	rename := strings.NewReplacer(
		fixture+"/project", root, fixture+"/state", state, fixture, filepath.Dir(root),
		ledger.Sum([]byte(fixtureRoot)), ledger.Sum([]byte(root)))
	return filepath.WalkDir(fixture, func(path string, e fs.DirEntry, err error) error {
		to := rename.Replace(path)
		switch {
		case err != nil:
			return err
		case e.IsDir():
			return errors.Join(os.MkdirAll(to, 0o755), os.Chmod(to, 0o755))
		}
		data, err := os.ReadFile(path)
		if filepath.Ext(path) == ".json" {
			data = rewrite(data)
		}
		return errors.Join(err, os.WriteFile(to, data, 0o644), os.Chmod(to, 0o644))
	})
}

// rewriter returns a function that replaces the paths, folder identities and digests in a record.
func rewriter(fixture, root, state string) (func([]byte) []byte, error) {
	pairs := []string{fixtureRoot, root, fixtureState, state}
	var digests map[string]string
	if data, err := os.ReadFile(filepath.Join(fixture, "digests.json")); err == nil {
		if err := json.Unmarshal(data, &digests); err != nil {
			return nil, err
		}
	}
	field := func(s string) string { return fmt.Sprintf("%d:%s", len(s), s) }
	for digest, text := range digests {
		moved := strings.Replace(text, field(fixtureRoot), field(root), 1)
		pairs = append(pairs, digest, fmt.Sprintf("%x", sha256.Sum256([]byte(moved))))
	}
	folder, err := planfiles.Identify(root)
	identity, _ := json.Marshal(folder) // numbers and strings always encode
	anyFolder := regexp.MustCompile(`"folder": \{[^}]*\}`)
	return func(data []byte) []byte {
		data = []byte(strings.NewReplacer(pairs...).Replace(string(data)))
		return anyFolder.ReplaceAllLiteral(data, append([]byte(`"folder": `), identity...))
	}, err
}
