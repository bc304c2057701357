package proof

import (
	"encoding/json"
	"slices"
	"strings"
)

// UsualFiles are those that UsualTestCommand looks at.
func UsualFiles() []string {
	return []string{
		"go.mod", "Cargo.toml", "package.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "Makefile",
		"pyproject.toml", "pytest.ini", "conftest.py", "tests/conftest.py", "uv.lock", "pom.xml", "gradlew",
	}
}

// UsualTestCommand returns the command that runs a project's tests, or "". files has the content of those
// UsualFiles that are there.
func UsualTestCommand(files map[string]string) string {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, found := files[name]
			return found
		})
	}
	var manifest struct{ Scripts struct{ Test string } }
	content := strings.TrimPrefix(files["package.json"], "\ufeff")
	_ = json.Unmarshal([]byte(content), &manifest) // npm finds no script there either
	hasScript := manifest.Scripts.Test != "" && !strings.Contains(manifest.Scripts.Test, "no test specified")
	usesPytest := has("pytest.ini", "conftest.py", "tests/conftest.py") ||
		strings.Contains(files["pyproject.toml"], "pytest")
	for _, row := range []struct {
		applies bool
		command string
	}{
		{has("go.mod"), "go test ./..."},
		{has("Cargo.toml"), "cargo test"},
		{hasScript && has("pnpm-lock.yaml"), "pnpm test"},
		{hasScript && has("yarn.lock"), "yarn test"},
		{hasScript && has("bun.lock"), "bun run test"},
		{hasScript, "npm test"},
		{usesPytest && has("uv.lock"), "uv run pytest"},
		{usesPytest, "python3 -m pytest"},
		{has("pom.xml"), "mvn test"},
		{has("gradlew"), "./gradlew test"},
		{strings.Contains("\n"+files["Makefile"], "\ntest:"), "make test"},
	} {
		if row.applies {
			return row.command
		}
	}
	return ""
}
