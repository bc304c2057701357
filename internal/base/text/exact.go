package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// Exact shows one line so that it cannot be taken for another. What is invisible, or could
// pass for something else, is written as <U+200B>, and a byte that is no UTF-8 as <0xFF>.
// So are blanks at the end, and a "<" that would seem to begin such an escape. A tab that indents is an arrow.
//
// No character that draws boxes is left, so those can safely frame the result.
func Exact(line string) string { return escapeUnreadable(line, readableRunes([]rune(line))) }

// Prose is Exact for words that are to be read and not run. It leaves as it is any character that can be
// seen, unless that draws boxes or stands between backticks.
func Prose(line string) string {
	const mostMarks = 3 // more would pile up into the lines above
	runes := []rune(line)
	readable := readableRunes(runes)
	inCode := false
	marks := 0
	for i, r := range runes {
		inCode = inCode != (r == '`' && (i == 0 || runes[i-1] != '`'))
		switch {
		case inCode || !isVisible(r):
		case unicode.IsMark(r):
			marks++
			readable[i] = i > 0 && readable[i-1] && runes[i-1] != ' ' && marks <= mostMarks
		default:
			marks = 0
			readable[i] = true
		}
	}
	return escapeUnreadable(line, readable)
}

// isVisible is false for a character that draws nothing, and for those with which we frame a line.
func isVisible(r rune) bool {
	const blanks = "\u2800\ufffc\U0001d159" // symbols that draw nothing
	isFrame := r >= '─' && r <= '╿' || strings.ContainsRune(indentingTab, r)
	isIgnorable := unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	return unicode.IsPrint(r) && !isFrame && !isIgnorable && !strings.ContainsRune(blanks, r)
}

// escapeUnreadable spells out the characters of a line that are not readable, by their index among its runes.
func escapeUnreadable(line string, readable []bool) string {
	end := len(strings.TrimRight(line, " "))
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	var b strings.Builder
	i := 0
	for at, r := range line {
		rest := line[at:]
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(rest, string(utf8.RuneError)):
			fmt.Fprintf(&b, "<0x%02X>", rest[0])
		case r == '\t' && at < indent:
			b.WriteString(indentingTab)
		case !readable[i] || at >= end || strings.HasPrefix(rest, "<U+") || strings.HasPrefix(rest, "<0x"):
			fmt.Fprintf(&b, "<U+%04X>", r)
		default:
			b.WriteRune(r)
		}
		i++
	}
	return b.String()
}

// indentingTab shows a leading tab. Exact escapes any arrow of this kind in its input, so it is unambiguous.
const indentingTab = "⇥   "

const (
	emojiJoiner = '\u200d'
	emojiStyle  = '\ufe0f'

	// likeLatin are the letters of other alphabets that can pass for ASCII.
	likeLatin = "аеорсухѕіјһԁԛԝӏѵүёїгпбьАВЕЗКМНОРСТУХЅІЈԚԜӀҮЁЇЬ" + "αγικνορυχϳϲΑΒΕΖΗΙΚΜΝΟΡΤΥΧϜϺͿ"
	// likeASCII are the Latin letters and the symbols that can.
	likeASCII = "ıĸƄƅƍƒƖƦƧƷƼƽǀǁǂǃȜȷ" + "❘❙❚❛❜❝❞❟❠➕➖✕✖✱✲✳⚊"
	// cjkPunctuation is left as it is beside CJK letters. Nothing in it resembles a quote or a comment sign.
	cjkPunctuation = "、。，．！？：；（）「」『』【】《》・…～"
	// joinedEmoji are those that follow a joiner in the standard sequences.
	joinedEmoji = "♀♂⚕⚖✈❤➡↔↕☠⚧❄⬛🌈🌫🌾🍳🍼🎄🎓🎤🎨🏫🏭👦👧👨👩💋💥💨💫💻💼🔥🔧🔬🗨🚀🚒🟩🟫🤝🦯🦰🦱🦲🦳🦺🦼🦽🧑🧒🩰🩹🫲"
)

// readableRunes reports which characters may be shown as themselves.
func readableRunes(runes []rune) []bool {
	readable := make([]bool, len(runes))
	at := func(i int) rune {
		if i < 0 || i >= len(runes) {
			return 0
		}
		return runes[i]
	}
	for i, r := range runes {
		before := at(i - 1)
		afterReadable := i > 0 && readable[i-1]
		switch {
		case r < utf8.RuneSelf:
			readable[i] = r >= ' ' && r != 0x7f
		case r == emojiStyle: // it shows only on a symbol that is narrow without it
			readable[i] = isEmoji(before) && width.LookupRune(before).Kind() != width.EastAsianWide
		case r == emojiJoiner:
			afterEmoji := afterReadable && (isEmoji(before) || before == emojiStyle)
			readable[i] = afterEmoji && strings.ContainsRune(joinedEmoji, at(i+1))
		case strings.ContainsRune(cjkPunctuation, r):
			readable[i] = afterReadable && before >= utf8.RuneSelf || isCJK(at(i+1))
		case unicode.IsMark(r):
			readable[i] = afterReadable && isSyllabic(r) && isSyllabic(before) && r != before &&
				norm.NFC.IsNormalString(string([]rune{before, r}))
		default:
			readable[i] = isEmoji(r) || isLetter(r) || strings.ContainsRune("£¥€§°±¿«»", r)
		}
	}
	hideLatinLookalikes(runes, readable)
	showShortCyrillicWords(runes, readable)
	return readable
}

// hideLatinLookalikes leaves a Greek or Cyrillic letter that resembles a Latin one
// readable only in a word that is plainly in its own alphabet.
func hideLatinLookalikes(runes []rune, readable []bool) {
	resembles := func(r rune) bool { return strings.ContainsRune(likeLatin, r) }
	for start := 0; start < len(runes); start++ {
		end := start
		for end < len(runes) && unicode.In(runes[end], unicode.Latin, unicode.Greek, unicode.Cyrillic) {
			end++
		}
		word := runes[start:end]
		isAllIn := func(alphabet *unicode.RangeTable) bool {
			return !slices.ContainsFunc(word, func(r rune) bool { return !unicode.Is(alphabet, r) })
		}
		plain := (isAllIn(unicode.Greek) || isAllIn(unicode.Cyrillic)) &&
			slices.ContainsFunc(word, func(r rune) bool { return !resembles(r) })
		for i, r := range word {
			if !plain && resembles(r) {
				readable[start+i] = false
			}
		}
		start = end
	}
}

// showShortCyrillicWords makes words such as "с" and "по" readable between two Cyrillic words.
// There it is their Latin doubles that are spelled out.
func showShortCyrillicWords(runes []rune, readable []bool) {
	isCyrillic := func(i int) bool {
		return i >= 0 && i < len(runes) && readable[i] && unicode.Is(unicode.Cyrillic, runes[i])
	}
	for start := 2; start < len(runes); start++ {
		if runes[start-1] != ' ' || !isCyrillic(start-2) {
			continue
		}
		end := start + slices.Index(runes[start:], ' ')
		if end <= start || !isCyrillic(end+1) {
			continue
		}
		word := string(runes[start:end])
		isWord := slices.Contains([]string{"а", "о", "с", "у", "і", "по", "со"}, word)
		isDouble := slices.Contains([]string{"a", "o", "c", "y", "i", "no", "co"}, word)
		for i := start; i < end && (isWord || isDouble); i++ {
			readable[i] = isWord
		}
	}
}

// isLetter accepts the letters of the common scripts that run from left to right. The others can reorder a line.
func isLetter(r rune) bool {
	const lastPlainLatin = '\u024f' // phonetic letters and small capitals follow
	switch {
	case !unicode.IsLetter(r) || !isDistinct(r):
		return false
	case unicode.Is(unicode.Latin, r):
		return r <= lastPlainLatin || r >= 'Ḁ' && r <= 'ỹ'
	case unicode.In(r, unicode.Greek, unicode.Cyrillic):
		return !unicode.Is(unicode.Lm, r) && r <= 'ԯ'
	default:
		return isCJK(r) || isSyllabic(r)
	}
}

// isDistinct is false for a character that is another's variant.
func isDistinct(r rune) bool {
	return norm.NFKC.IsNormalString(string(r)) && !strings.ContainsRune(likeASCII, r)
}

// isCJK accepts only whole Hangul syllables, since their parts draw the same ones.
func isCJK(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) || r == 'ー' || r >= '가' && r <= '힣'
}

// isSyllabic reports whether r is of a script that cannot be written without its combining marks.
func isSyllabic(r rune) bool {
	return unicode.In(r, unicode.Devanagari, unicode.Bengali, unicode.Tamil, unicode.Thai)
}

func isEmoji(r rune) bool {
	const (
		firstSkinTone = '\U0001f3fb'
		lastSkinTone  = '\U0001f3ff'
	)
	inBlocks := r >= '←' && r <= '↪' || r == '⌚' || r == '⌛' || r >= '⏩' && r <= '⏺' || r >= '☀' && r <= '➿' ||
		r >= '⬅' && r <= '⭕' || r >= '\U0001f1e6' && r <= '\U0001f6ff' || r >= '\U0001f7e0' && r <= '\U0001faff'
	isSymbol := unicode.In(r, unicode.So, unicode.Sm) || r >= firstSkinTone && r <= lastSkinTone
	return inBlocks && isSymbol && isDistinct(r)
}
