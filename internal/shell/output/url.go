package output

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// urlBytes is how far into a URL its password may end. Some registries' tokens are 2 KiB long.
const urlBytes = 4 << 10

// appendURLPasswords appends a span for each scheme://user:password@ in text.
func appendURLPasswords(spans []span, text string) []span {
	for from := 0; ; {
		i := strings.Index(text[from:], "://")
		if i < 0 {
			return spans
		}
		first := from + i
		from = first + len("://")
		if start, end := findPassword(text[from:min(len(text), first+urlBytes)]); start < end {
			spans = append(spans, span{first: first, start: from + start, end: from + end, last: from + end + 1})
		}
	}
}

// findPassword takes what follows "://". Unlike a URL parser, it allows for an @, / or # that nobody encoded.
func findPassword(s string) (start, end int) {
	const (
		endsURL  = " \t\r\n\"<>"
		endsHost = "/?#,;"
	)
	colon := strings.IndexAny(s, ":[/?#"+endsURL)
	if colon < 0 || s[colon] != ':' {
		return 0, 0
	}
	rest := upToAny(s[colon+1:], endsURL)
	rest, _, _ = strings.Cut(rest, "://")
	at := strings.IndexByte(rest, '@')
	isPort := isNumber(upToAny(rest, endsHost))
	isDrive := colon == 1 && startsWithAny(rest, "/", `\`)
	if at < 0 || isPort || isDrive || strings.HasPrefix(rest[at:], "@sha256:") {
		return 0, 0
	}
	at += strings.LastIndexByte(upToAny(rest[at:], endsHost), '@')
	return colon + 1, colon + 1 + at
}

func upToAny(s, stops string) string {
	if i := strings.IndexAny(s, stops); i >= 0 {
		return s[:i]
	}
	return s
}

// percentDecode leaves a % that starts no code as it is.
func percentDecode(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if decoded, err := hex.DecodeString(s[i+1 : i+3]); err == nil {
				b.Write(decoded)
				i += 2
				continue
			}
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// percentEncode writes each reserved byte in format.
func percentEncode(s, format string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		if isAlphanumeric(c) || strings.IndexByte("-._~", c) >= 0 {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, format, c)
		}
	}
	return b.String()
}
