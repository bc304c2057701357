package workcopy

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// newLargeRig makes files of 4 KB on average, 20 in a folder. Half of them are ignored packages.
func newLargeRig(b *testing.B, files int, script string) *rig {
	r := newRig(b, "echo node_modules > .gitignore")
	for i := range files {
		dir := fmt.Sprintf("%s/%s/%d/%d", r.options.Root, []string{"src", "node_modules"}[i%2], i/800, i/40)
		r.must(os.MkdirAll(dir, 0o755))
		r.must(os.WriteFile(fmt.Sprint(dir, "/f", i), []byte(strings.Repeat(fmt.Sprintf("line %10d\n", i), i%500+1)), 0o644))
	}
	r.user(script)
	time.Sleep(time.Second) // git reads a file again for as long as it is no older than the index, in whole seconds
	r.user("test ! -e .git || git status")
	return r
}

// A cost adds up seconds, those of child processes included.
type cost struct{ wall, cpu float64 }

func cpuSeconds() float64 {
	var self, children unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &self)
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &children)
	return float64(self.Utime.Nano()+self.Stime.Nano()+children.Utime.Nano()+children.Stime.Nano()) / 1e9
}

func (c *cost) add(do func()) {
	start, cpu := time.Now(), cpuSeconds()
	do()
	c.wall += time.Since(start).Seconds()
	c.cpu += cpuSeconds() - cpu
}

func report(b *testing.B, ours, other cost, name string) {
	b.ReportMetric(ours.wall*1e9/float64(b.N), "ns/op")
	b.ReportMetric(ours.cpu*1e3/float64(b.N), "cpu-ms/op")
	b.ReportMetric(ours.wall/other.wall, "x-"+name)
	b.ReportMetric(ours.cpu/other.cpu, "x-"+name+"-cpu")
}

// step makes one step's calls, with three files changed, and lands them.
func (r *rig) step(c *cost) {
	const edit = "for f in src/0/0/f0 src/1/20/f800 src/2/40/f1600; do echo more >> $f; done"
	c.add(func() { r.sync() })
	r.agent(edit)
	c.add(func() {
		r.capture("")
		r.capture("")
		r.checkoutChanged()
	})
	r.user(edit)
}

func forSizes(b *testing.B, run func(b *testing.B, r *rig)) {
	for _, c := range []struct {
		name, script string
		files        int
	}{
		{"15000", "git init -q; commit", 15_000},
		{"15000-uncommitted", "git init -q", 15_000},
		{"100000", "git init -q; commit", 100_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			run(b, newLargeRig(b, c.files, c.script))
		})
	}
}

// BenchmarkFirstStep compares with cp -a of the work tree without its .git.
func BenchmarkFirstStep(b *testing.B) {
	forSizes(b, func(b *testing.B, r *rig) {
		var ours, cp cost
		for i := 0; b.Loop(); i++ { // nothing is removed, since ext4 is slow to reuse inodes that it has just freed
			r.options.Dir = fmt.Sprint(r.base, "/copies/", i)
			r.options.State = fmt.Sprint(r.base, "/state/", i)
			r.reopen()
			cp.add(func() { r.user(fmt.Sprintf("mkdir $BASE/cp%d; cp -a src node_modules $BASE/cp%[1]d", i)) })
			r.step(&ours)
		}
		report(b, ours, cp, "cp")
	})
}

// BenchmarkLaterStep compares with a git status that has to look at every file, as the copy does.
func BenchmarkLaterStep(b *testing.B) {
	forSizes(b, func(b *testing.B, r *rig) {
		r.user("rm .gitignore; if git rev-parse -q --verify HEAD; then commit; else git add -A; fi; git status")
		r.step(&cost{})
		var ours, status cost
		for b.Loop() {
			r.step(&ours)
			status.add(func() { r.user("git status >/dev/null") })
		}
		report(b, ours, status, "status")
	})
}
