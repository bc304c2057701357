package snapshot

import (
	"encoding/binary"
	"errors"
	"slices"
)

// entryList has an encoding of its own, since gob would take a third of the time of a snapshot.
// The data is the number of entries, a fixed record for each, and then all their strings.
type entryList []entry

const (
	numbersPerEntry = 7
	stringsPerEntry = 5
	entrySize       = 2 + 8*numbersPerEntry + 2*stringsPerEntry
)

func (e *entry) flags() [7]*bool {
	return [...]*bool{&e.Owner.Known, &e.Packed, &e.Committed, &e.Settled, &e.Unread, &e.Plan, &e.HoldsMore}
}

// strings returns the stored strings. The record has room for one more than an entry has.
func (e *entry) strings(unused *string) [stringsPerEntry]*string {
	return [...]*string{&e.Path, &e.Link, &e.Sum, &e.Blob, unused}
}

func (list entryList) appendTo(data []byte) ([]byte, error) {
	const typicalText = 128
	order := binary.LittleEndian
	data = slices.Grow(data, numberSize+len(list)*(entrySize+typicalText))
	data = order.AppendUint64(data, uint64(len(list)))
	for i := range list {
		e := &list[i]
		var flags byte
		for bit, flag := range e.flags() {
			if *flag {
				flags |= 1 << bit
			}
		}
		data = append(data, byte(e.Kind), flags)
		for _, n := range [numbersPerEntry]uint64{
			uint64(e.Mode), uint64(e.Owner.UID), uint64(e.Owner.GID),
			e.Stamp.Inode, uint64(e.Stamp.Size), uint64(e.Stamp.MTime), uint64(e.Stamp.CTime),
		} {
			data = order.AppendUint64(data, n)
		}
		for _, s := range e.strings(new(string)) {
			if len(*s) > 0xffff {
				return nil, errors.New("a path is too long")
			}
			data = order.AppendUint16(data, uint16(len(*s)))
		}
	}
	for i := range list {
		for _, s := range list[i].strings(new(string)) {
			data = append(data, *s...)
		}
	}
	return data, nil
}

func (list *entryList) decode(data []byte) error {
	order := binary.LittleEndian
	short := errors.New("its entries are cut short")
	if len(data) < numberSize || order.Uint64(data) > uint64(len(data)-numberSize)/entrySize {
		return short
	}
	*list = make(entryList, order.Uint64(data))
	data = data[numberSize:]
	text := string(data[len(*list)*entrySize:])
	for i := range *list {
		e := &(*list)[i]
		record := data[i*entrySize:]
		e.Kind = kind(record[0])
		for bit, flag := range e.flags() {
			*flag = record[1]&(1<<bit) != 0
		}
		number := func(n int) uint64 { return order.Uint64(record[2+8*n:]) }
		e.Mode = uint32(number(0))
		e.Owner.UID = uint32(number(1))
		e.Owner.GID = uint32(number(2))
		e.Stamp = stamp{number(3), int64(number(4)), int64(number(5)), int64(number(6))}
		for n, s := range e.strings(new(string)) {
			length := int(order.Uint16(record[2+8*numbersPerEntry+2*n:]))
			if length > len(text) {
				return short
			}
			*s = text[:length]
			text = text[length:]
		}
	}
	return nil
}
