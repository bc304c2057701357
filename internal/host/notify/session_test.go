package notify

import (
	"slices"
	"testing"
)

func TestBusSockets(t *testing.T) {
	for address, want := range map[string][]string{
		"":                              {"/runtime/bus"},
		"autolaunch:scope=x":            {"/runtime/bus"},
		"unix:guid=1,path=/a%20b":       {"/a b"},
		"unix:abstract=a;unix:path=/b":  {"@a", "/b"},
		"unixexec:path=/a;unix:path=/b": {"/b"},
		"unix:path=%zz":                 nil,
	} {
		if got := busSockets(address, "/runtime"); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", address, got, want)
		}
	}
}
