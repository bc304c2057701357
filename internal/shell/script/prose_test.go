package script

import "testing"

func TestLooksLikeCommand(t *testing.T) {
	onPath := func(program string) bool { return program == "npm" || program == "touch" }
	for label, want := range map[string]bool{
		"npm install jose": true, "CI=1 npm test && echo ok": true, "cd web && npm test": true, "npm test | tee log": true,
		"touch up the README": true, // which is why a person must confirm it
		"Touch up the README": false, "npm isn't needed": false, "npm test (twice)": false, "`npm test` passes": false,
		"$(npm) x": false, "cd into the folder": false, "A=1": false, "# npm": false, "": false,
	} {
		if got := looksLikeCommand(label, onPath); got != want {
			t.Errorf("%q: %v", label, got)
		}
	}
}
