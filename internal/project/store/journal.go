package store

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"planwatchd/internal/base/safefile"
)

// Write is a replacement of a plan's content.
type Write struct {
	Path     string
	Old, New []byte
}

// The journal is one file, overwritten in place so that it costs a single sync:
// a byte that says whether the write is in flight, the format version, a
// checksum of the rest, three lengths, then the path and both contents.
const (
	settled, inFlight = '-', '+'
	checksumAt        = 2
	lengthsAt         = checksumAt + 4
	fieldsAt          = lengthsAt + 3*4
)

func (r Root) journal() string { return filepath.Join(r.dir, "journal") }

// BeginWrite durably records a write that is about to be made. Call the
// function that it returns once the plan is whole again.
func (r Root) BeginWrite(w Write) (end func(), err error) {
	f, err := os.OpenFile(r.journal(), os.O_RDWR, 0)
	if isMissing(err) {
		err = write(r.journal(), []byte{settled})
		if err == nil {
			f, err = os.OpenFile(r.journal(), os.O_RDWR, 0)
		}
	}
	if err != nil {
		return nil, err
	}
	err = w.writeTo(f)
	if err == nil {
		err = safefile.Sync(f)
	}
	if err != nil {
		_ = f.Truncate(0) // the next entry must not count on pages that may never reach the disk
		f.Close()
		return nil, err
	}
	return func() {
		_, _ = f.WriteAt([]byte{settled}, 0) // if this is lost, the plan is merely checked once more
		f.Close()
	}, nil
}

// writeTo makes w the journal's entry. Each field is patched on its
// own, since between two actions of a run only a few bytes of each differ.
func (w Write) writeTo(journal *os.File) error {
	fields := [][]byte{[]byte(w.Path), w.Old, w.New}
	head := []byte{inFlight, FormatVersion, 0, 0, 0, 0}
	for _, field := range fields {
		head = binary.BigEndian.AppendUint32(head, uint32(len(field)))
	}
	checksum := crc32.ChecksumIEEE(head[lengthsAt:])
	for _, field := range fields {
		checksum = crc32.Update(checksum, crc32.IEEETable, field)
	}
	binary.BigEndian.PutUint32(head[checksumAt:], checksum)
	parts := [][]byte{append(head, w.Path...), w.Old, w.New}
	if end, _ := journal.Seek(0, io.SeekEnd); end < int64(len(parts[0])+len(w.Old)+len(w.New)) {
		parts = append(parts, make([]byte, 16<<10)) // growing in large chunks keeps most syncs free of metadata
	}
	var offset int64
	for _, part := range parts {
		if err := safefile.Patch(journal, part, offset); err != nil {
			return err
		}
		offset += int64(len(part))
	}
	return nil
}

// InterruptedWrite returns the write that was begun and never ended, if there is one.
func (r Root) InterruptedWrite() (Write, bool) {
	head, _, err := safefile.ReadHead(r.journal(), 1)
	if err != nil || !bytes.Equal(head, []byte{inFlight}) {
		return Write{}, false
	}
	return r.LastWrite()
}

// LastWrite returns the write that was last begun, if the journal still holds it.
func (r Root) LastWrite() (Write, bool) {
	entry, err := os.ReadFile(r.journal())
	if err != nil || len(entry) < fieldsAt || entry[1] == 0 || entry[1] > FormatVersion {
		return Write{}, false
	}
	var fields [3][]byte
	end := fieldsAt
	for i := range fields {
		n := int(binary.BigEndian.Uint32(entry[lengthsAt+4*i:]))
		if n > len(entry)-end {
			return Write{}, false
		}
		fields[i] = entry[end : end+n]
		end += n
	}
	// A journal that is itself cut off means that the plan was not yet touched.
	intact := crc32.ChecksumIEEE(entry[lengthsAt:end]) == binary.BigEndian.Uint32(entry[checksumAt:])
	return Write{string(fields[0]), fields[1], fields[2]}, intact
}

// ForgetWrite ends an interrupted write that has been dealt with.
func (r Root) ForgetWrite() error { return os.Truncate(r.journal(), 0) }
