package output

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	redacted           = "[redacted]"
	minSubstringLength = 6 // a shorter value turns up inside other words by chance
	minWordLength      = 4 // a shorter value is too likely to be an ordinary word or number
)

// Secrets hides the secret values of an environment, and the password of any URL.
type Secrets struct {
	patterns  []pattern
	lookahead int // the most bytes that it takes to recognize one secret
}

type pattern struct {
	text      string
	shown     int // how much of its start is no secret
	wholeWord bool
}

// span locates a secret: start to end is hidden, and first to last is the text needed to recognize it.
type span struct{ first, start, end, last int }

// NewSecrets finds the secrets in a list of NAME=value.
func NewSecrets(env []string) *Secrets {
	s := &Secrets{lookahead: urlBytes}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		s.addURLPasswords(value)
		s.addPasswordParameters(value)
		upper := strings.ToUpper(name)
		isPassword := containsAny(upper, "PASSWORD", "PASSWD", "PASSPHRASE") || endsWithAny(upper, "_PASS", "_PWD")
		if !isPassword && !containsAny(upper, "SECRET", "TOKEN", "CREDENTIAL", "_KEY", "APIKEY") {
			continue
		}
		if strings.HasSuffix(upper, "_PWD") && slices.Contains(env, "PWD="+value) {
			continue // a copy of the working directory
		}
		for line := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == '\n' || r == '\r' }) {
			s.addValue(strings.TrimSpace(line), isPassword)
		}
		if isPassword && value != "" && len(value) < minSubstringLength {
			s.add(pattern{text: name + "=" + value, shown: len(name) + 1, wholeWord: true})
		}
	}
	return s
}

func (s *Secrets) addURLPasswords(value string) {
	for _, found := range appendURLPasswords(nil, value) {
		password := value[found.start:found.end]
		user := value[found.first+len("://") : found.start-1]
		if isCommonValue(password) || password == user && isPlain(password) { // as in postgres:postgres@
			continue
		}
		s.addValue(password, true)
		s.addValue(percentDecode(password), true)
	}
}

// addPasswordParameters finds the password=… of a URL's query or a connection string.
func (s *Secrets) addPasswordParameters(value string) {
	for parameter := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune("?&; ", r) }) {
		name, password, _ := strings.Cut(parameter, "=")
		password = strings.Trim(password, `'"`)
		if strings.HasSuffix(strings.ToLower(name), "password") && !isCommonValue(password) {
			s.addValue(password, true)
			s.addValue(percentDecode(password), true)
		}
	}
}

func (s *Secrets) addValue(value string, isPassword bool) {
	isShort := len(value) < minSubstringLength
	if len(value) < minWordLength || isShort && (isCommonValue(value) || !isPassword && isPlain(value)) {
		return
	}
	for _, form := range []string{value, percentEncode(value, "%%%02X"), percentEncode(value, "%%%02x")} {
		s.add(pattern{text: form, wholeWord: len(form) < minSubstringLength})
	}
}

func (s *Secrets) add(p pattern) {
	if !slices.Contains(s.patterns, p) {
		s.patterns = append(s.patterns, p)
		s.lookahead = max(s.lookahead, len(p.text)+1)
	}
}

// isCommonValue says whether value is a switch or a placeholder, which ordinary output is full of.
func isCommonValue(value string) bool {
	return slices.Contains([]string{
		"true", "false", "none", "null", "test", "pass", "root", "user", "admin", "guest", "local",
		"password", "secret", "example", "postgres", "mysql", "redis",
	}, strings.ToLower(value))
}

// isPlain says whether value is a number or a word in lower case.
func isPlain(value string) bool {
	return isNumber(value) || strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
}

// Redact returns text without its secrets.
func (s *Secrets) Redact(text string) string {
	spans := s.find(text)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var b strings.Builder
	done := 0
	for _, found := range spans {
		if found.start >= done {
			b.WriteString(text[done:found.start])
			b.WriteString(redacted)
		}
		done = max(done, found.end)
	}
	b.WriteString(text[done:])
	return b.String()
}

func (s *Secrets) find(text string) (spans []span) {
	for _, p := range s.patterns {
		for from := 0; ; {
			i := strings.Index(text[from:], p.text)
			if i < 0 {
				break
			}
			start := from + i
			end := start + len(p.text)
			inWord := start > 0 && isAlphanumeric(text[start-1]) || end < len(text) && isAlphanumeric(text[end])
			if !p.wholeWord || !inWord {
				spans = append(spans, span{first: start, start: start + p.shown, end: end, last: end})
			}
			from = start + 1
		}
	}
	return appendURLPasswords(spans, text)
}

// safeCut returns where to cut an unfinished line that is longer than reach, so
// that no character or secret is split, not even one whose end is yet to come.
func (s *Secrets) safeCut(line string) int {
	cut := len(line) - s.lookahead
	for lowest := cut - utf8.UTFMax; cut > lowest && !utf8.RuneStart(line[cut]); {
		cut--
	}
	spans := s.find(line)
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(b.first, a.first) })
	before := cut
	after := cut
	for _, found := range spans {
		if found.first < before && before < found.last {
			before = found.first
		}
		if found.first < cut {
			after = max(after, found.last)
		}
	}
	if before == 0 { // it is all secret up to the cut
		return after
	}
	return before
}
