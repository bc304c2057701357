package runner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"planwatchd/internal/base/text"
)

// dotenv returns as NAME=value what the .env files of a project set, down to those of apps/api.
func dotenv(root string) (variables []string) {
	const depth, mostFolders, largest = 2, 300, 1 << 20
	folders := []string{root}
	for i := 0; i < min(len(folders), mostFolders); i++ {
		entries, _ := os.ReadDir(folders[i]) // what we cannot read, a command cannot print
		for _, e := range entries {
			path := filepath.Join(folders[i], e.Name())
			isNear := strings.Count(path[len(root):], "/") <= depth
			switch {
			case e.IsDir() && isNear && e.Name()[0] != '.' && e.Name() != "node_modules":
				folders = append(folders, path)
			case !e.IsDir() && isDotenv(e.Name()):
				variables = append(variables, parseDotenv(readLinked(path, largest))...)
			}
		}
	}
	return variables
}

// isDotenv leaves out samples, whose placeholders are ordinary words.
func isDotenv(name string) bool {
	words := strings.Split(name, ".")
	isSample := func(word string) bool {
		return slices.Contains([]string{"example", "sample", "template", "dist"}, word)
	}
	return (strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env") || name == ".envrc") &&
		!slices.ContainsFunc(words, isSample)
}

// parseDotenv also gives each line's value as it is written. Programs differ on $, # and escapes, and most go on
// after a line that the library rejects.
func parseDotenv(data []byte) (variables []string) {
	content, _, err := text.Decode(data)
	if err != nil {
		content = string(data)
	}
	for _, part := range append([]string{content}, strings.Split(content, "\n")...) {
		values, _ := godotenv.Unmarshal(part)
		for name, value := range values {
			variables = append(variables, name+"="+value)
			if _, written, found := strings.Cut(part, name+"="); found && len(values) == 1 {
				written, _, _ = strings.Cut(written, "\n")
				variables = append(variables, name+"="+strings.Trim(written, " \t\r\"'"))
			}
		}
	}
	return variables
}
