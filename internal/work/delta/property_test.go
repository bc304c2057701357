package delta

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mutate makes a few random changes. A file has three fields, far enough apart for git to merge them one by one.
func mutate(r *rand.Rand, f files, count int) files {
	f = maps.Clone(f)
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	for range count {
		name := pick("a", "b", "c") + pick("", "", "/a", "/b", "/a/a")
		kind, mode, text := parse(f[name])
		value := pick("", "755:/", "555:/", "->a", "->../b", "644:0\n-\n-\n0\n=\n=\n0\n", "644:0\n-\n-\n0\n=\n=\n0\n")
		if kind == Regular && r.IntN(4) > 0 {
			edited := []byte(text)
			field := r.IntN(3)
			edited[6*field] = "ABCDEF"[2*field+r.IntN(2)]
			value = pick(fmt.Sprintf("%o:%s", mode, edited), fmt.Sprintf("%o:%s", mode, edited), fmt.Sprintf("%o:%s", mode^0o111, text))
		}
		if !isFolder(value) {
			maps.DeleteFunc(f, func(p, _ string) bool { return p == name || strings.HasPrefix(p, name+"/") })
		}
		if value == "" {
			continue
		}
		f[name] = value
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if !isFolder(f[dir]) {
				f[dir] = "755:/"
			}
		}
	}
	return f
}

func isFolder(value string) bool { return strings.HasSuffix(value, ":/") }

func threeWay[T comparable](base, ours, theirs T) (T, bool) {
	if ours == base {
		return theirs, true
	}
	return ours, theirs == base || theirs == ours
}

func modelPath(base, ours, theirs string) (string, bool) {
	type body struct {
		kind Type
		text string
	}
	bKind, bMode, bText := parse(base)
	oKind, oMode, oText := parse(ours)
	tKind, tMode, tText := parse(theirs)
	merged, ok := threeWay(body{bKind, bText}, body{oKind, oText}, body{tKind, tText})
	if !ok && bKind == Regular && oKind == Regular && tKind == Regular {
		text := []byte(bText)
		for i := range text {
			if text[i], ok = threeWay(bText[i], oText[i], tText[i]); !ok {
				return "", false
			}
		}
		merged.text = string(text)
	}
	mode := oMode
	switch {
	case merged.kind != oKind:
		mode = tMode
	case oKind == tKind && bKind == tKind:
		mode, _ = threeWay(bMode, oMode, tMode)
	case oKind == Regular && tKind == Regular:
		mode |= tMode & 0o111
	}
	value := map[Type]string{Link: "->" + merged.text, Folder: fmt.Sprintf("%o:/", mode), Regular: fmt.Sprintf("%o:%s", mode, merged.text)}
	return value[merged.kind], ok || bKind == Folder && tKind == Absent
}

// model merges whole trees in memory. It reports false for a conflict.
func model(base, ours, theirs files) (files, bool) {
	result := files{}
	for _, tree := range []files{base, ours, theirs} {
		for name := range tree {
			value, ok := modelPath(base[name], ours[name], theirs[name])
			if !ok {
				return nil, false
			}
			if value != "" {
				result[name] = value
			}
		}
	}
	for _, name := range slices.Collect(maps.Keys(result)) {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			switch {
			case result[dir] == "" && isFolder(ours[dir]):
				result[dir] = ours[dir]
			case result[dir] == "":
				result[dir] = "755:/"
			case !isFolder(result[dir]):
				return nil, false
			}
		}
	}
	return result, true
}

func TestRandomTreesAgainstAModel(t *testing.T) {
	needGit(t)
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, 0))
			base := mutate(r, files{}, 8)
			middle := mutate(r, base, 3)
			theirs, ours := mutate(r, middle, 3), mutate(r, base, r.IntN(4))
			t.Logf("base %q\nours %q\ntheirs %q", base, ours, theirs)
			net, prepared := filepath.Join(t.TempDir(), "net"), filepath.Join(t.TempDir(), "prepared")
			shared, err := Compose(t.Context(), []*Delta{between(t, base, middle), between(t, middle, theirs)}, net)
			if err != nil || shared != nil || !slices.Equal(open(t, net).Files, between(t, base, theirs).Files) {
				t.Fatalf("Compose = %q, %v, or its files are wrong", shared, err)
			}
			dir := makeTree(t, ours)
			want, clean := model(base, ours, theirs)
			conflicts, err := Prepare(t.Context(), open(t, net), dir, prepared)
			if err != nil || clean != (conflicts == nil) {
				t.Fatalf("Prepare = %q, %v; the model has %q", conflicts, err, want)
			}
			if clean {
				d := open(t, prepared)
				_, _ = applyWith(t, d, dir, nil, atChange(r.IntN(25), kill))
				wantApplied(t, d, dir, nil, want)
				land(t, Reverse(d), dir)
			}
			wantTree(t, dir, ours)
		})
	}
}
