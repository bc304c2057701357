package main

// A project lies in a folder named app. Its scripts run there.
type project struct {
	name    string
	files   map[string]string
	npmTool string // a program to install first
	setup   string
	install string // run after setup, and again by the stand-in
	source  string // the file that has the number
	answer  string // builds the program and runs it
}

// editableBackend lets pip make an editable install with no download.
// Like setuptools, hatch and flit, it uses a .pth file.
const editableBackend = `import os, zipfile
def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    name = "calc-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(wheel_directory, name), "w") as wheel:
        wheel.writestr("calc.pth", os.path.abspath("src"))
        wheel.writestr("calc-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: calc\nVersion: 1\n")
        wheel.writestr("calc-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("calc-1.dist-info/entry_points.txt", "[console_scripts]\ncalc = calc:main\n")
        wheel.writestr("calc-1.dist-info/RECORD", "")
    return name`

const cargoManifest = "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'"

var projects = []project{
	{
		name: "python",
		files: map[string]string{
			".gitignore":     ".venv\n__pycache__",
			"pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']",
			"backend.py":     editableBackend,
			"src/calc.py":    "def main(): print(41)",
		},
		setup:   "python3 -m venv .venv",
		install: ".venv/bin/pip install -q -e .",
		source:  "src/calc.py",
		answer:  ".venv/bin/calc",
	},
	{
		name:    "npm",
		files:   workspace("*", "package.json", `{"workspaces": ["packages/*"]}`),
		install: "npm install --silent --no-audit",
		source:  "packages/calc/cli.js",
		answer:  "npm test --silent --workspace web",
	},
	{
		name:    "pnpm",
		files:   workspace("workspace:*", "pnpm-workspace.yaml", "packages: [packages/*]"),
		npmTool: "pnpm@10.34.11",
		install: "pnpm install --silent",
		source:  "packages/calc/cli.js",
		answer:  "pnpm --silent --filter web test",
	},
	{
		name: "cargo",
		files: map[string]string{
			".gitignore": "target", "Cargo.toml": cargoManifest, "src/main.rs": `fn main() { println!("41") }`,
		},
		setup:  "cargo build -q",
		source: "src/main.rs",
		answer: "cargo run -q",
	},
	{
		name: "cargo-data", // the project's path is compiled into the program
		files: map[string]string{
			".gitignore": "target", "Cargo.toml": cargoManifest, "data.txt": "41",
			"src/main.rs": `fn main() {
				print!("{}", std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/data.txt")).unwrap())
			}`,
		},
		setup:  "cargo build -q",
		source: "data.txt",
		answer: "cargo run -q",
	},
	{
		name: "cmake",
		files: map[string]string{
			".gitignore":     "build",
			"CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(calc C)\nadd_executable(calc main.c)",
			"main.c":         "#include <stdio.h>\n#include \"answer.h\"\nint main(void) { puts(ANSWER); }",
			"answer.h":       `#define ANSWER "41"`,
		},
		setup:  "cmake -S . -B build",
		source: "answer.h",
		answer: "cmake --build build >/dev/null && build/calc",
	},
	{
		name: "go-replace",
		files: map[string]string{
			"../lib/go.mod": "module lib\ngo 1.21",
			"../lib/lib.go": "package lib\nfunc Show(n int) { println(n) }",
			"go.mod":        "module app\ngo 1.21\nrequire lib v0.0.0\nreplace lib => ../lib",
			"main.go":       "package main\nimport \"lib\"\nfunc main() { lib.Show(41) }",
		},
		source: "main.go",
		answer: "go run . 2>&1",
	},
	{
		name:  "submodule",
		files: map[string]string{"../lib/answer.txt": "41"},
		setup: `(cd ../lib; git init -q; git add .; git commit -qm Lib)
			git init -q; git submodule -q add "$PWD/../lib" lib`,
		source: "lib/answer.txt",
		answer: "git status >/dev/null && cat lib/answer.txt",
	},
	{
		name:  "worktree",
		files: map[string]string{"../main/answer.txt": "41"},
		setup: `cd ../main; git init -q; git add .; git commit -qm Main
			mv ../app ../plan; git worktree add -q ../app; mv ../plan/.and-or-plan.md ../app`,
		source: "answer.txt",
		answer: "git status >/dev/null && cat answer.txt",
	},
}

// workspace returns two packages, of which one runs the other's program, and a file that declares them.
func workspace(version, file, declaration string) map[string]string {
	return map[string]string{
		".gitignore":                 "node_modules",
		file:                         declaration,
		"packages/calc/package.json": `{"name": "calc", "version": "1.0.0", "bin": "cli.js"}`,
		"packages/calc/cli.js":       "#!/usr/bin/env node\nconsole.log('41')",
		"packages/web/package.json": `{"name": "web", "scripts": {"test": "calc"}, ` +
			`"dependencies": {"calc": "` + version + `"}}`,
	}
}
