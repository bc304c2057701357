package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/ledger"
)

// The caps on old versions.
const (
	versionsPerPlan = 50
	versionsPerRoot = 500
	versionBytes    = 64 << 20 // for a root
)

// Version is one content that a plan file has had.
type Version struct {
	Sum      string
	Seen     time.Time
	file     string
	pathHash string
}

func (r Root) versionsDir() string { return filepath.Join(r.dir, "versions") }

// Versions lists the versions of the plan at path, or with "" of every plan, newest first.
func (r Root) Versions(path string) []Version {
	entries, _ := os.ReadDir(r.versionsDir()) // none were saved
	var versions []Version
	for _, e := range slices.Backward(entries) {
		parts := strings.Split(e.Name(), "-")
		nanos, err := strconv.ParseInt(parts[0], 10, 64)
		if err == nil && len(parts) == 3 && (path == "" || parts[1] == hash(path)) {
			versions = append(versions, Version{
				Sum:      parts[2],
				Seen:     time.Unix(0, nanos),
				file:     filepath.Join(r.versionsDir(), e.Name()),
				pathHash: parts[1],
			})
		}
	}
	return versions
}

// IsOf reports whether this is a version of the plan at path.
func (v Version) IsOf(path string) bool { return v.pathHash == hash(path) }

// Origin says whose content a version is.
type Origin struct {
	Path string      `json:"path"`
	Mode fs.FileMode `json:"mode,omitempty"` // the permissions that the file last had with this content, if known
	Plan plan.Key    `json:"plan,omitempty"`
}

// versionHeader is the first line of a version's file. The content follows, unchanged.
type versionHeader struct {
	formatStamp
	Origin
}

// Read returns the version's content.
func (v Version) Read() (Origin, []byte, error) {
	data, err := os.ReadFile(v.file)
	if err != nil {
		return Origin{}, nil, err
	}
	var header versionHeader
	line, data, _ := bytes.Cut(data, []byte("\n"))
	if err := json.Unmarshal(line, &header); err != nil || header.Version > FormatVersion || ledger.Sum(data) != v.Sum {
		return Origin{}, nil, fmt.Errorf("%s is damaged, or from a newer planwatchd", v.file)
	}
	return header.Origin, data, nil
}

// Origin reads only that much of the version. It is the zero one if it cannot be read.
func (v Version) Origin() Origin {
	const longestHeader = 32 << 10
	head, _, _ := safefile.ReadHead(v.file, longestHeader) // Read reports what is wrong with the file
	line, _, _ := bytes.Cut(head, []byte("\n"))
	var header versionHeader
	_ = json.Unmarshal(line, &header)
	return header.Origin
}

// SetOrigin notes the file's permissions, unless those are not known, and its plan. The version keeps its place.
func (v Version) SetOrigin(origin Origin) error {
	was := v.Origin()
	origin.Mode = cmp.Or(origin.Mode, was.Mode)
	if origin == was {
		return nil
	}
	_, data, err := v.Read()
	if err != nil {
		return nil // it cannot be restored, and may be a newer planwatchd's
	}
	return writeVersion(v.file, origin, data)
}

func writeVersion(file string, origin Origin, data []byte) error {
	header, err := json.Marshal(versionHeader{formatStamp{FormatVersion}, origin})
	if err != nil {
		return err
	}
	return write(file, slices.Concat(header, []byte("\n"), data))
}

// SaveVersion durably keeps data as the newest version of a file.
func (r Root) SaveVersion(origin Origin, data []byte, now time.Time) error {
	_, err := r.AddVersion(r.Versions(""), origin, data, now)
	r.TrimVersions()
	return err
}

// AddVersion is SaveVersion for a caller that may save thousands, and calls TrimVersions afterwards.
// It takes all the root's versions, and returns them with the new one.
func (r Root) AddVersion(versions []Version, origin Origin, data []byte, now time.Time) ([]Version, error) {
	if len(versions) > 0 && !now.After(versions[0].Seen) {
		now = versions[0].Seen.Add(time.Nanosecond) // the names give the order
	}
	added := Version{Sum: ledger.Sum(data), Seen: time.Unix(0, now.UnixNano()), pathHash: hash(origin.Path)}
	added.file = filepath.Join(r.versionsDir(), fmt.Sprintf("%019d-%s-%s", now.UnixNano(), added.pathHash, added.Sum))
	i := slices.IndexFunc(versions, func(v Version) bool { return v.Sum == added.Sum && v.pathHash == added.pathHash })
	if i < 0 {
		return slices.Insert(versions, 0, added), writeVersion(added.file, origin, data)
	}
	if err := versions[i].SetOrigin(origin); err != nil {
		return versions, err
	}
	err := os.Rename(versions[i].file, added.file)
	return slices.Insert(slices.Delete(versions, i, i+1), 0, added), err
}

// TrimVersions deletes the oldest versions that are past the caps.
func (r Root) TrimVersions() {
	room := quota{files: versionsPerRoot, bytes: versionBytes}
	perPath := map[string]int{}
	for _, v := range r.Versions("") {
		perPath[v.pathHash]++
		if perPath[v.pathHash] > versionsPerPlan {
			_ = os.Remove(v.file) // the next save tries again
		} else {
			room.keepOrDelete(v.file)
		}
	}
}
