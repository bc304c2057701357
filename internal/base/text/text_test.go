package text

import (
	"strings"
	"testing"
)

func TestSlugIsOneSafeFileName(t *testing.T) {
	for title, want := range map[string]string{
		"Set up auth": "set-up-auth", "../../etc/passwd": "etc-passwd", ".hidden\x00\n": "hidden", "添加 中文": "添加-中文",
		"Đăng nhập": "đăng-nhập", "🚀 ✔️": "plan", strings.Repeat("語", 200): strings.Repeat("語", 26),
	} {
		if got := Slug(title); got != want {
			t.Errorf("%q gave %q, want %q", title, got, want)
		}
	}
}

func TestQuoteCannotBeClosedFromInside(t *testing.T) {
	if got, want := Quote("a\\\"\nb\x1b\u202e\xff 👨‍🔧 and more", 26), `"a\\\" b\\x1b\\u202e\\xff 👨‍🔧 a…"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
