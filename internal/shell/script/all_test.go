package script

import "testing"

func TestAllFailsWithAnyLine(t *testing.T) {
	for want, scripts := range map[string][]string{
		"":                              {"# nothing"},
		"a && b ' #c'":                  {"a # slow", "b ' #c'"},
		"a && ( b || c )":               {"a", "b || c"},
		"( cd web && a  -v ) && b && c": {"cd web\n\na \\\n-v", "b\nc"},
	} {
		if got := All(scripts); got != want {
			t.Errorf("%q: got %q, want %q", scripts, got, want)
		}
	}
}
