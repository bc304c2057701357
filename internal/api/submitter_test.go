package api

import (
	"encoding/json"
	"testing"
)

func TestAUmaskIsOctalText(t *testing.T) {
	for text, valid := range map[string]bool{`"0077"`: true, `"77"`: true, `"1000"`: false, `"8"`: false, `""`: false, `77`: false} {
		var mask Umask
		if err := json.Unmarshal([]byte(text), &mask); (err == nil) != valid || valid && mask != 0o077 {
			t.Errorf("%s: %o, %v", text, mask, err)
		}
	}
}
