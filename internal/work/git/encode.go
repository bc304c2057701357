package git

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"os"
	"strconv"
	"strings"
)

// ObjectFormat is the hash by which a repository names objects. Its methods write git's files without running git.
type ObjectFormat struct {
	SHA256 bool
}

// ObjectType is a kind of object.
type ObjectType string

// The kinds of object.
const (
	CommitObject ObjectType = "commit"
	TreeObject   ObjectType = "tree"
	BlobObject   ObjectType = "blob"
)

func (f ObjectFormat) newHash() hash.Hash {
	if f.SHA256 {
		return sha256.New()
	}
	return sha1.New()
}

// NewHash returns the hash that gives an object of size bytes its id.
func (f ObjectFormat) NewHash(kind ObjectType, size int64) hash.Hash {
	h := f.newHash()
	h.Write([]byte(string(kind) + " " + strconv.FormatInt(size, 10) + "\x00"))
	return h
}

// ID returns an object's id, in hexadecimal.
func (f ObjectFormat) ID(kind ObjectType, data []byte) string {
	h := f.NewHash(kind, int64(len(data)))
	h.Write(data)
	return hex.EncodeToString(h.Sum(nil))
}

// StagedFile is a file of an index or a tree. Lists of them are sorted by the bytes of Path.
type StagedFile struct {
	Path string
	Mode uint32 // 0o100644, 0o100755 or 0o120000
	ID   string
	// The rest lets git see that the file is unchanged without reading it. Times are in nanoseconds.
	Inode              uint64
	Size, MTime, CTime int64
}

// EncodeTrees calls add with each tree that holds the files, and returns the id of the top one.
func (f ObjectFormat) EncodeTrees(files []StagedFile, add func(id string, tree []byte)) string {
	return f.encodeTree(files, 0, add)
}

// encodeTree encodes one folder, whose path takes up the first skip bytes of each file's.
func (f ObjectFormat) encodeTree(files []StagedFile, skip int, add func(string, []byte)) string {
	var tree []byte
	for len(files) > 0 {
		name, _, isFolder := strings.Cut(files[0].Path[skip:], "/")
		mode := files[0].Mode
		id := files[0].ID
		count := 1
		if isFolder {
			prefix := files[0].Path[:skip+len(name)+1]
			for count < len(files) && strings.HasPrefix(files[count].Path, prefix) {
				count++
			}
			mode = 0o40000
			id = f.encodeTree(files[:count], len(prefix), add)
		}
		tree = append(strconv.AppendUint(tree, uint64(mode), 8), ' ')
		tree = appendRawID(append(append(tree, name...), 0), id)
		files = files[count:]
	}
	id := f.ID(TreeObject, tree)
	add(id, tree)
	return id
}

func appendRawID(b []byte, id string) []byte {
	b, _ = hex.AppendDecode(b, []byte(id)) // ids come from git or from ID
	return b
}

// EncodeIndex returns an index file, of version 2, for files that the current user owns.
func (f ObjectFormat) EncodeIndex(files []StagedFile) []byte {
	const second = 1e9
	uid := int64(os.Geteuid())
	gid := int64(os.Getegid())
	index := append(make([]byte, 0, 128*len(files)), "DIRC\x00\x00\x00\x02"...)
	index = binary.BigEndian.AppendUint32(index, uint32(len(files)))
	for _, file := range files {
		start := len(index)
		for _, field := range [...]int64{
			file.CTime / second, file.CTime % second, file.MTime / second, file.MTime % second,
			0, int64(file.Inode), int64(file.Mode), uid, gid, file.Size, // git does not compare the device
		} {
			index = binary.BigEndian.AppendUint32(index, uint32(field))
		}
		index = appendRawID(index, file.ID)
		index = binary.BigEndian.AppendUint16(index, uint16(min(len(file.Path), 0xfff)))
		index = append(index, file.Path...)
		index = append(index, make([]byte, 8-(len(index)-start)%8)...)
	}
	h := f.newHash()
	h.Write(index)
	return h.Sum(index)
}
