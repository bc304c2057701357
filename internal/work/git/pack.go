package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"io"
	"slices"
	"strings"
)

// compressFrom is the size from which an object is compressed. For small ones that takes longer than the copy.
const compressFrom = 1 << 20

// PackWriter writes a pack file, which is far quicker than a file for each object.
type PackWriter struct {
	format  ObjectFormat
	out     *bufio.Writer
	sum     hash.Hash
	offset  uint64
	objects []packedObject

	buffer             bytes.Buffer
	stored, compressed *zlib.Writer
}

type packedObject struct {
	rawID  string
	crc    uint32
	offset uint64
}

// NewPackWriter begins a pack of exactly count different objects.
func (f ObjectFormat) NewPackWriter(w io.Writer, count int) *PackWriter {
	p := &PackWriter{format: f, sum: f.newHash()}
	p.out = bufio.NewWriterSize(io.MultiWriter(w, p.sum), 256<<10)
	p.stored, _ = zlib.NewWriterLevel(nil, zlib.NoCompression) // only a wrong level fails
	p.compressed, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed)
	header := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(count))
	_, _ = p.out.Write(header) // the writer keeps its error
	p.offset = uint64(len(header))
	return p
}

// Add writes an object.
func (p *PackWriter) Add(kind ObjectType, id string, data []byte) error {
	code := slices.Index([]ObjectType{CommitObject, TreeObject, BlobObject}, kind) + 1
	header := []byte{byte(code<<4 | len(data)&15)}
	if rest := uint64(len(data) >> 4); rest > 0 {
		header[0] |= 0x80
		header = binary.AppendUvarint(header, rest)
	}
	p.buffer.Reset()
	p.buffer.Write(header)
	z := p.stored
	if len(data) >= compressFrom {
		z = p.compressed
	}
	z.Reset(&p.buffer)
	_, _ = z.Write(data) // writing to memory does not fail
	_ = z.Close()
	object := packedObject{string(appendRawID(nil, id)), crc32.ChecksumIEEE(p.buffer.Bytes()), p.offset}
	p.objects = append(p.objects, object)
	p.offset += uint64(p.buffer.Len())
	_, err := p.out.Write(p.buffer.Bytes())
	return err
}

// Finish ends the pack. It returns the name that its two files should have before .pack and .idx, and the second.
func (p *PackWriter) Finish() (name string, index []byte, err error) {
	_ = p.out.Flush() // the next one repeats its error
	sum := p.sum.Sum(nil)
	_, _ = p.out.Write(sum)
	return "pack-" + hex.EncodeToString(sum), p.encodeIndex(sum), p.out.Flush()
}

// encodeIndex returns the pack's index, of version 2.
func (p *PackWriter) encodeIndex(packSum []byte) []byte {
	const large = 1 << 31 // offsets from here on are in a table of their own
	slices.SortFunc(p.objects, func(a, b packedObject) int { return strings.Compare(a.rawID, b.rawID) })
	index := []byte("\xfftOc\x00\x00\x00\x02")
	count := 0
	for first := range 256 {
		for count < len(p.objects) && int(p.objects[count].rawID[0]) == first {
			count++
		}
		index = binary.BigEndian.AppendUint32(index, uint32(count))
	}
	var crcs, offsets, largeOffsets []byte
	for _, object := range p.objects {
		index = append(index, object.rawID...)
		crcs = binary.BigEndian.AppendUint32(crcs, object.crc)
		offset := object.offset
		if offset >= large {
			offset = large | uint64(len(largeOffsets)/8)
			largeOffsets = binary.BigEndian.AppendUint64(largeOffsets, object.offset)
		}
		offsets = binary.BigEndian.AppendUint32(offsets, uint32(offset))
	}
	index = slices.Concat(index, crcs, offsets, largeOffsets, packSum)
	h := p.format.newHash()
	h.Write(index)
	return h.Sum(index)
}
