package snapshot

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"

	"planwatchd/internal/base/safefile"
)

// A pack holds many contents, so that one sync makes them all durable. The contents come first,
// then the sum and size of each, then their number. It never changes once it has its name.
const (
	packSuffix = ".pack"
	numberSize = 8
	recordSize = sha256.Size + numberSize
)

var (
	errNotSaved = errors.New("the snapshot has no copy of it")
	errDamaged  = errors.New("the saved copy is damaged")
	errUnread   = errors.New("it could not be read when the snapshot was taken")
)

// A place is where a content is.
type place struct {
	sum          string
	pack         string
	offset, size int64
}

// packs reads the vault's contents, and writes one new pack.
type packs struct {
	vault  *Vault
	places map[string]place // by sum
	buffer []byte

	temp    *os.File
	out     *bufio.Writer
	records []byte
}

func (v *Vault) openPacks() (*packs, error) {
	p := v.emptyPacks()
	names, err := v.list(packSuffix)
	for _, name := range names {
		places, _ := v.readPack(name) // what a damaged pack held is saved again, or reported when it is needed
		for _, at := range places {
			p.places[at.sum] = at
		}
	}
	return p, err
}

func (v *Vault) emptyPacks() *packs {
	return &packs{vault: v, places: map[string]place{}, buffer: make([]byte, bufferSize)}
}

func (v *Vault) packFile(name string) string { return filepath.Join(v.dir, name+packSuffix) }

func (v *Vault) readPack(name string) ([]place, error) {
	f, err := os.Open(v.packFile(name))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	end, err := f.Seek(-numberSize, io.SeekEnd)
	if err != nil {
		return nil, errDamaged
	}
	var count uint64
	if binary.Read(f, binary.BigEndian, &count) != nil || count > uint64(end/recordSize) {
		return nil, errDamaged
	}
	records := make([]byte, count*recordSize)
	if _, err := f.ReadAt(records, end-int64(len(records))); err != nil {
		return nil, err
	}
	places := make([]place, 0, count)
	var offset int64
	for ; len(records) > 0; records = records[recordSize:] {
		size := int64(binary.BigEndian.Uint64(records[sha256.Size:]))
		places = append(places, place{string(records[:sha256.Size]), name, offset, size})
		offset += size
	}
	if offset != end-int64(count*recordSize) {
		return nil, errDamaged
	}
	return places, nil
}

func (p *packs) has(sum string) bool {
	_, ok := p.places[sum]
	return ok
}

// read passes a content to use.
func (p *packs) read(at place, use func(io.Reader) error) error {
	if at.pack == "" {
		return errNotSaved
	}
	f, err := os.Open(p.vault.packFile(at.pack))
	if err != nil {
		return err
	}
	defer f.Close()
	return use(io.NewSectionReader(f, at.offset, at.size))
}

// add appends a content to the new pack. After an error, only discard is of use.
func (p *packs) add(ctx context.Context, content io.Reader) (place, error) {
	if p.temp == nil {
		err := makeFolder(p.vault.dir)
		if err == nil {
			p.temp, err = os.CreateTemp(p.vault.dir, "pack"+unfinishedMark)
		}
		if err != nil {
			return place{}, err
		}
		p.out = bufio.NewWriterSize(p.temp, bufferSize)
	}
	h := sha256.New()
	size, err := copyUntilDone(ctx, io.MultiWriter(p.out, h), content, p.buffer)
	at := place{sum: string(h.Sum(nil)), size: size}
	p.records = binary.BigEndian.AppendUint64(append(p.records, at.sum...), uint64(size))
	p.places[at.sum] = at
	return at, err
}

// publish makes the new pack durable, if there is one, and then calls next. If that fails, the pack goes.
func (p *packs) publish(next func() error) error {
	if p.temp == nil {
		return next()
	}
	_, _ = p.out.Write(binary.BigEndian.AppendUint64(p.records, uint64(len(p.records)/recordSize))) // Flush reports it
	name := p.vault.packFile(newName())
	err := p.out.Flush()
	if err == nil {
		err = safefile.Sync(p.temp)
	}
	if err == nil {
		err = os.Rename(p.temp.Name(), name)
	}
	if err == nil {
		err = syncFolder(p.vault.dir)
	}
	if err == nil {
		err = next()
	}
	if err != nil {
		_ = os.Remove(name)
	}
	return err
}

// discard closes the new pack, and deletes it unless it was published.
func (p *packs) discard() {
	if p.temp != nil {
		p.temp.Close()
		_ = os.Remove(p.temp.Name())
	}
}

const bufferSize = 128 << 10

// copyUntilDone is io.CopyBuffer that stops when ctx ends.
func copyUntilDone(ctx context.Context, w io.Writer, r io.Reader, buffer []byte) (int64, error) {
	return io.CopyBuffer(cancellableWriter{ctx, w}, struct{ io.Reader }{r}, buffer)
}

type cancellableWriter struct {
	ctx context.Context
	w   io.Writer
}

func (c cancellableWriter) Write(data []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.w.Write(data)
}
