// Package lazyregexp has regular expressions for package-level variables. Each is
// compiled when it is first used, since every hook would pay for compiling it at start-up.
package lazyregexp

import (
	"regexp"
	"sync"
	"testing"
)

// Regexp has those methods of [regexp.Regexp] that we use.
type Regexp struct {
	source   func() string
	compiled func() *regexp.Regexp
}

// New is [regexp.MustCompile], put off. In a test it compiles at once, so that a mistake cannot hide.
func New(source string) *Regexp { return From(func() string { return source }) }

// From is New for a source that takes work to put together.
func From(source func() string) *Regexp {
	r := &Regexp{source, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source()) })}
	if testing.Testing() {
		r.compiled()
	}
	return r
}

// String returns the source, and compiles nothing.
func (r *Regexp) String() string { return r.source() }

// Match is [regexp.Regexp.Match].
func (r *Regexp) Match(b []byte) bool { return r.compiled().Match(b) }

// MatchString is [regexp.Regexp.MatchString].
func (r *Regexp) MatchString(s string) bool { return r.compiled().MatchString(s) }

// FindString is [regexp.Regexp.FindString].
func (r *Regexp) FindString(s string) string { return r.compiled().FindString(s) }

// FindStringSubmatch is [regexp.Regexp.FindStringSubmatch].
func (r *Regexp) FindStringSubmatch(s string) []string { return r.compiled().FindStringSubmatch(s) }

// FindStringSubmatchIndex is [regexp.Regexp.FindStringSubmatchIndex].
func (r *Regexp) FindStringSubmatchIndex(s string) []int {
	return r.compiled().FindStringSubmatchIndex(s)
}

// FindAllString is [regexp.Regexp.FindAllString].
func (r *Regexp) FindAllString(s string, n int) []string { return r.compiled().FindAllString(s, n) }

// FindAllStringSubmatch is [regexp.Regexp.FindAllStringSubmatch].
func (r *Regexp) FindAllStringSubmatch(s string, n int) [][]string {
	return r.compiled().FindAllStringSubmatch(s, n)
}

// FindAllStringIndex is [regexp.Regexp.FindAllStringIndex].
func (r *Regexp) FindAllStringIndex(s string, n int) [][]int {
	return r.compiled().FindAllStringIndex(s, n)
}

// ReplaceAllString is [regexp.Regexp.ReplaceAllString].
func (r *Regexp) ReplaceAllString(s, with string) string {
	return r.compiled().ReplaceAllString(s, with)
}

// ReplaceAllStringFunc is [regexp.Regexp.ReplaceAllStringFunc].
func (r *Regexp) ReplaceAllStringFunc(s string, with func(string) string) string {
	return r.compiled().ReplaceAllStringFunc(s, with)
}
