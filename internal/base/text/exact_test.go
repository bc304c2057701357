package text

import (
	"strings"
	"testing"
	"unicode"
)

func TestExactLeavesOrdinaryTextAlone(t *testing.T) {
	for _, line := range []string{
		`printf 'a\n' <in >out  # \u200d`, "echo 你好，世界。（完）", "echo データ 한글", "echo 🚀 ✔️ 👨‍🔧 👍🏽 ❤️‍🔥 🇯🇵",
		"echo Đăng nhập café", "echo привет λόγος हिन्दी", "  indented", "echo Сборка с тестами по плану",
	} {
		if got := Exact(line); got != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestExactSpellsOutWhatCouldMislead(t *testing.T) {
	for line, want := range map[string]string{
		"a\u200d#": "a<U+200D>#", "a<U+200D>#": "a<U+003C>U+200D>#", "\xff<0xFF>\ufffd": "<0xFF><U+003C>0xFF><U+FFFD>",
		"a\tb\r": "a<U+0009>b<U+000D>", `a\  `: `a\<U+0020><U+0020>`, "a\u00a0\u3000b": "a<U+00A0><U+3000>b",
		"a ＃ b；": "a <U+FF03> b<U+FF1B>", "’a’": "<U+2019>a<U+2019>", "a │ b": "a <U+2502> b", "–f": "<U+2013>f",
		"\u0441url": "<U+0441>url", "\u0441\u0440 a": "<U+0441><U+0440> a", "e\u0301": "e<U+0301>", "\u3164#": "<U+3164>#",
		"\u2800#": "<U+2800>#", "🚀\ufe0f": "🚀<U+FE0F>", "😀\u200d😀": "😀<U+200D>😀", "\u1112\u1161": "<U+1112><U+1161>",
		"\u05d0 #": "<U+05D0> #", "𝐚": "<U+1D41A>", "\t\ta": "⇥   ⇥   a", "⇥   a": "<U+21E5>   a",
		"файл c тестами": "файл <U+0063> тестами", "cp файл \u0441": "cp файл <U+0441>",
	} {
		if got := Exact(line); got != want {
			t.Errorf("%q became %q, want %q", line, got, want)
		}
	}
}

func TestExactLetsNothingInvisibleBeginAWord(t *testing.T) {
	hidden := []*unicode.RangeTable{unicode.Cc, unicode.Cf, unicode.Z, unicode.M, unicode.Other_Default_Ignorable_Code_Point}
	for r := rune(0); r <= unicode.MaxRune; r++ {
		if r != ' ' && (unicode.In(r, hidden...) || r >= '─' && r <= '╿') && strings.ContainsRune(Exact("好 "+string(r)+"好"), r) {
			t.Errorf("%U is shown as itself", r)
		}
	}
}

func TestForPromptHoldsNothingThatExpands(t *testing.T) {
	if got, want := ForPrompt("`a` $(b) \\u 5% hi! #(c)\x1b\x01\xff\u202e\nd", 80), "a ＄(b) ＼u 5％ hi！ ＃(c) d"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProseEscapesOnlyWhatIsHiddenOrFramesIt(t *testing.T) {
	for _, plain := range []string{"Don’t — “slug” … ½ × ™", "cafe\u0301 naïve", "сор, ο κόσμος, שלום, مرحبا, 你好、 ✔️"} {
		if got := Prose(plain); got != plain {
			t.Errorf("%q is shown as %q", plain, got)
		}
	}
	for line, want := range map[string]string{
		"a\u200bb\u202e\x1b\U000e0041": "a<U+200B>b<U+202E><U+001B><U+E0041>",
		"\u3164\u2800a\ufe01\u00a0":    "<U+3164><U+2800>a<U+FE01><U+00A0>",
		"│ ┊ ⇥":                        "<U+2502> <U+250A> <U+21E5>",
		"<U+2014> \xff ":               "<U+003C>U+2014> <0xFF><U+0020>",
		"— `rm –f` — ``a’`` —":         "— `rm <U+2013>f` — ``a<U+2019>`` —",
	} {
		if got := Prose(line); got != want {
			t.Errorf("%q is shown as %q, want %q", line, got, want)
		}
	}
}
