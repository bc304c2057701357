package config

import (
	"strings"
	"testing"
)

func TestCopyLimitIsASizeWithItsUnit(t *testing.T) {
	for value, want := range map[string]int64{
		"2GiB": 2 << 30, "500 MB": 500 << 20, "1.5g": 3 << 29, "10B": 10, "": Default().CopyLimit,
		"2": 0, "0GiB": 0, "-1GiB": 0, "lots": 0, "2 gallons": 0, "[2GiB]": 0, "99999999PiB": 0, "NaN": 0, "GiB": 0,
	} {
		c := Default()
		_, problem := c.parse([]byte("copy_limit: " + value + "\n"))
		switch {
		case want == 0 && (problem == nil || !strings.Contains(problem.Hint.String(), "such as 500MiB")):
			t.Errorf("%q gave %d and %v", value, c.CopyLimit, problem)
		case want != 0 && (problem != nil || c.CopyLimit != want):
			t.Errorf("%q gave %d and %v, want %d", value, c.CopyLimit, problem, want)
		}
	}
}
