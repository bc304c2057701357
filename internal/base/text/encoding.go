package text

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// ErrEncoding means that the bytes are not text that could be written back unchanged.
var ErrEncoding = errors.New("not UTF-8, UTF-16 or Windows-1252 text")

// Encoding remembers how a file was stored. The zero value is plain UTF-8.
type Encoding struct {
	bom   string
	codec encoding.Encoding
}

// Decode returns data as UTF-8 without a byte order mark. Unless it fails,
// Encode gives back exactly the same bytes. When it fails, the text is a best
// effort, good for telling what kind of file this is.
func Decode(data []byte) (string, Encoding, error) {
	enc := detect(data)
	body := data[len(enc.bom):]
	if enc.codec == nil {
		if bytes.IndexByte(body, 0) >= 0 {
			return string(body), enc, ErrEncoding
		}
		return string(body), enc, nil
	}
	decoded, err := enc.codec.NewDecoder().Bytes(body)
	if err != nil || bytes.IndexByte(decoded, 0) >= 0 || !bytes.Equal(enc.Encode(string(decoded)), data) {
		return string(decoded), enc, ErrEncoding
	}
	return string(decoded), enc, nil
}

// Encode returns s in the file's own encoding.
func (e Encoding) Encode(s string) []byte {
	if e.codec == nil {
		return []byte(e.bom + s)
	}
	// With ReplaceUnsupported the encoder has no failure left.
	body, _ := encoding.ReplaceUnsupported(e.codec.NewEncoder()).Bytes([]byte(s))
	if e.codec == charmap.Windows1252 {
		const substitute = "\x1a"
		body = bytes.ReplaceAll(body, []byte(substitute), []byte("?"))
	}
	return append([]byte(e.bom), body...)
}

func detect(data []byte) Encoding {
	little := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	big := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	for _, e := range []Encoding{{"\xef\xbb\xbf", nil}, {"\xff\xfe", little}, {"\xfe\xff", big}} {
		if bytes.HasPrefix(data, []byte(e.bom)) {
			return e
		}
	}
	switch {
	case len(data) >= 2 && data[0] != 0 && data[1] == 0:
		return Encoding{codec: little}
	case len(data) >= 2 && data[0] == 0 && data[1] != 0:
		return Encoding{codec: big}
	case isLegacy(data):
		return Encoding{codec: charmap.Windows1252}
	}
	return Encoding{}
}

// isLegacy tells a single-byte code page from UTF-8 with a few damaged bytes,
// which is kept as it is.
func isLegacy(data []byte) bool {
	if utf8.Valid(data) {
		return false
	}
	for i := range data {
		_, size := utf8.DecodeRune(data[i:])
		if size > 1 || charmap.Windows1252.DecodeByte(data[i]) == utf8.RuneError {
			return false
		}
	}
	return true
}
