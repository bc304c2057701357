package main

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"
)

// pureTrees are pure with all the packages below them, and purePackages only themselves.
var (
	pureTrees    = []string{"rules", "plan", "shell"}
	purePackages = []string{"engine", "recover", "view", "agent", "agent/headless"}
)

func isPurePackage(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return slices.Contains(pureTrees, top) || slices.Contains(purePackages, name)
}

// The rules that pure code can break.
const (
	readsClock     = "reads the clock"
	usesTimer      = "sleeps or uses a timer"
	prints         = "prints"
	usesRandomness = "uses randomness"
	startsRoutine  = "starts a goroutine"
	changesGlobal  = "changes a package-level variable"
)

// impureNames has the rule that each use of a package or a function breaks.
var impureNames = map[string][]string{
	readsClock: {"time.Now", "time.Since", "time.Until"},
	usesTimer: {
		"time.Sleep", "time.After", "time.AfterFunc", "time.Tick", "time.NewTimer", "time.NewTicker",
		"context.WithTimeout", "context.WithTimeoutCause", "context.WithDeadline", "context.WithDeadlineCause",
	},
	prints:         {"print", "println", "fmt.Print", "fmt.Printf", "fmt.Println", "os.Stdout", "os.Stderr", "log", "log/slog"},
	usesRandomness: {"math/rand", "math/rand/v2", "crypto/rand", "hash/maphash"},
	startsRoutine:  {"(*sync.WaitGroup).Go", "context.AfterFunc"},
}

// impurity returns the rule that a node breaks, or "".
func impurity(n ast.Node, info *types.Info) string {
	switch n := n.(type) {
	case *ast.GoStmt:
		return startsRoutine
	case *ast.Ident: // any use, since a function can be stored and called elsewhere
		return impurityOfUse(info.Uses[n])
	}
	if slices.ContainsFunc(changedBy(n, info), func(e ast.Expr) bool { return isPartOfGlobal(e, info) }) {
		return changesGlobal
	}
	return ""
}

func impurityOfUse(used types.Object) string {
	var names []string
	switch used := used.(type) {
	case *types.Builtin:
		names = []string{used.Name()}
	case *types.Func:
		if used.Pkg() != nil { // error.Error has none
			names = []string{used.FullName(), used.Pkg().Path()}
		}
	case *types.Var:
		if used.Kind() == types.PackageVar {
			names = []string{used.Pkg().Path() + "." + used.Name(), used.Pkg().Path()}
		}
	}
	for rule, impure := range impureNames {
		if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(impure, name) }) {
			return rule
		}
	}
	return ""
}

// changersOfFirstArgument change it in place.
var changersOfFirstArgument = []string{
	"delete", "clear", "copy", "maps.Copy", "maps.Insert", "maps.DeleteFunc", "sort.Strings", "sort.Slice",
	"slices.Sort", "slices.SortFunc", "slices.SortStableFunc", "slices.Reverse", "slices.Delete", "slices.DeleteFunc",
}

// changedBy returns what a node changes, or takes the address of. It does not follow a copied map, slice or pointer.
func changedBy(n ast.Node, info *types.Info) []ast.Expr {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}
	case *ast.RangeStmt:
		return []ast.Expr{n.Key, n.Value}
	case *ast.SendStmt:
		return []ast.Expr{n.Chan}
	case *ast.UnaryExpr:
		if n.Op == token.AND && !isTableOrRow(n.X, info) {
			return []ast.Expr{n.X}
		}
	case *ast.CallExpr:
		if slices.Contains(changersOfFirstArgument, types.ExprString(n.Fun)) {
			return n.Args[:1]
		}
	case *ast.SelectorExpr:
		if takesAddressOfReceiver(n, info) {
			return []ast.Expr{n.X}
		}
	}
	return nil
}

// isTableOrRow allows &table and &table[i], with which the parsers read their tables without copying them.
func isTableOrRow(e ast.Expr, info *types.Info) bool {
	_, isRow := e.(*ast.IndexExpr)
	_, isArray := info.TypeOf(e).Underlying().(*types.Array)
	return isRow || isArray
}

func takesAddressOfReceiver(selector *ast.SelectorExpr, info *types.Info) bool {
	method, ok := info.Uses[selector.Sel].(*types.Func)
	if !ok || method.Signature().Recv() == nil {
		return false
	}
	_, wantsPointer := method.Signature().Recv().Type().(*types.Pointer)
	_, isPointer := info.TypeOf(selector.X).Underlying().(*types.Pointer)
	return wantsPointer && !isPointer
}

func isPartOfGlobal(e ast.Expr, info *types.Info) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		variable, ok := info.Uses[e].(*types.Var)
		return ok && variable.Kind() == types.PackageVar
	case *ast.SelectorExpr:
		return isPartOfGlobal(e.Sel, info) || isPartOfGlobal(e.X, info)
	case *ast.IndexExpr:
		return isPartOfGlobal(e.X, info)
	case *ast.SliceExpr:
		return isPartOfGlobal(e.X, info)
	case *ast.StarExpr:
		return isPartOfGlobal(e.X, info)
	}
	return false
}

// ioPaths returns the paths to the funcs, interfaces and channels that a value of a type can hold, at any depth.
func ioPaths(path string, t types.Type, seen map[types.Type]bool) (paths []string) {
	if seen[t] {
		return nil
	}
	seen[t] = true
	defer delete(seen, t)
	switch t := t.Underlying().(type) {
	case *types.Signature, *types.Interface, *types.Chan:
		return []string{path}
	case *types.Struct:
		for field := range t.Fields() {
			paths = append(paths, ioPaths(path+"."+field.Name(), field.Type(), seen)...)
		}
	case *types.Map:
		return append(ioPaths(path, t.Key(), seen), ioPaths(path, t.Elem(), seen)...)
	case interface{ Elem() types.Type }: // a pointer, a slice or an array
		return ioPaths(path, t.Elem(), seen)
	}
	return paths
}

func TestPurePackagesArePure(t *testing.T) {
	inspected := map[string]bool{}
	inspectTyped(t, func(where string, n ast.Node, info *types.Info) string {
		name, _, _ := strings.Cut(where, ".")
		if !isPurePackage(name) {
			return ""
		}
		top, _, _ := strings.Cut(name, "/")
		inspected[name] = true
		inspected[top] = true
		if rule := impurity(n, info); rule != "" {
			return name + " must be pure, but " + rule
		}
		if spec, ok := n.(*ast.TypeSpec); ok && name == "rules/run" && spec.Name.Name == "Input" {
			inspected["run.Input"] = true
			if paths := ioPaths("Input", info.Defs[spec.Name].Type(), map[types.Type]bool{}); len(paths) > 0 {
				return "I/O could reach run.Decide through " + strings.Join(paths, ", ")
			}
		}
		return ""
	})
	for _, name := range slices.Concat(pureTrees, purePackages, []string{"run.Input"}) {
		if !inspected[name] {
			t.Errorf("%s was not found; if it has moved, name its new place in this test", name)
		}
	}
}

// sampleChecker returns a function that parses and type-checks some declarations.
func sampleChecker(t *testing.T) func(declarations string) (*ast.File, *types.Package, *types.Info) {
	files := token.NewFileSet()
	config := types.Config{Importer: importer.ForCompiler(files, "gc", nil)}
	return func(declarations string) (*ast.File, *types.Package, *types.Info) {
		t.Helper()
		file, err := parser.ParseFile(files, "sample.go", "package sample; "+declarations, 0)
		if err != nil {
			t.Fatal(err)
		}
		info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
		pkg, err := config.Check("sample", files, []*ast.File{file}, info)
		if err != nil {
			t.Fatalf("%s: %v", declarations, err)
		}
		return file, pkg, info
	}
}

func TestThePurityTestNoticesEachBrokenRule(t *testing.T) {
	check := sampleChecker(t)
	for want, samples := range map[string][]string{
		readsClock: {
			`import "time"; func f() { _ = time.Now() }`,
			`import clock "time"; func f(t clock.Time) { _ = clock.Since(t) }`,
			`import . "time"; func f(t Time) { _ = Until(t) }`,
			`import "time"; var now = time.Now`,
		},
		usesTimer: {
			`import "time"; func f() { time.Sleep(1) }`,
			`import "time"; func f() { <-time.After(1) }`,
			`import "time"; func f() { time.NewTicker(1).Stop() }`,
			`import "context"; func f(c context.Context) { context.WithTimeout(c, 1) }`,
		},
		prints: {
			`func f() { println() }`,
			`import "fmt"; func f() { fmt.Printf("") }`,
			`import ("fmt"; "os"); func f() { fmt.Fprint(os.Stderr) }`,
			`import "log"; func f() { log.Print() }`,
		},
		usesRandomness: {
			`import "math/rand/v2"; func f() int { return rand.N(6) }`,
			`import "crypto/rand"; var source = rand.Reader`,
		},
		startsRoutine: {
			`func f() { go f() }`,
			`import "sync"; func f(group *sync.WaitGroup) { group.Go(func() {}) }`,
		},
		changesGlobal: {
			`var n int; func init() { n = 1 }`,
			`var n int; var next = func() { n++ }`,
			`var n int; func f() *int { return &n }`,
			`var n int; func f() { for n = range 3 {} }`,
			`var p *struct{ list []int }; func f() { (*p).list[0] += 1 }`,
			`var cache = map[int]int{}; func f() { cache[1] = 1 }`,
			`var cache = map[int]int{}; func f() { delete(cache, 1) }`,
			`import "sync"; var cache sync.Map; func f() { cache.Store(1, 1) }`,
			`import "slices"; var list [3]int; func f() { slices.Sort(list[:]) }`,
			`import "time"; func f() { time.Local = nil }`,
		},
		"": {
			`import "time"; func f(now, then time.Time) bool { return now.After(then.Add(time.Second)) }`,
			`import "fmt"; func f(err error) string { return fmt.Sprint(err.Error()) }`,
			`var n = 1; func f() int { n := n; n++; return n }`,
			`var table = map[int]int{1: 1}; func f(out []int) { for k := range table { out[table[k]] = k } }`,
			`var table = []int{1}; func f() *int { return &table[0] }`,
			`import "regexp"; var word = regexp.MustCompile("a"); func f() bool { return word.MatchString("") }`,
		},
	} {
		for _, sample := range samples {
			file, _, info := check(sample)
			var got string
			for n := range ast.Preorder(file) {
				got += impurity(n, info)
			}
			if got != want {
				t.Errorf("%s: got %q, want %q", sample, got, want)
			}
		}
	}
}

func TestThePurityTestNoticesEachWayInForIO(t *testing.T) {
	check := sampleChecker(t)
	for sample, want := range map[string]string{
		`type Input struct{ Exists func(string) bool }`:                                 "Input.Exists",
		`import "io"; type Input struct{ io.Reader }`:                                   "Input.Reader",
		`type Input struct{ Events chan int; Keys map[any]bool }`:                       "Input.Events Input.Keys",
		`type disk struct{ read [1]func() }; type Input struct{ By map[int][]*disk }`:   "Input.By.read",
		`import "time"; type Input struct{ Now time.Time; Parent *Input; Text []byte }`: "",
	} {
		_, pkg, _ := check(sample)
		paths := ioPaths("Input", pkg.Scope().Lookup("Input").Type(), map[types.Type]bool{})
		if got := strings.Join(paths, " "); got != want {
			t.Errorf("%s: got %q, want %q", sample, got, want)
		}
	}
}
