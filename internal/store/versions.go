package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"planwatchd/internal/ledger"
	"planwatchd/internal/safefile"
)

// The caps on old versions.
const (
	versionsPerPlan = 50
	versionsPerRoot = 500
	versionBytes    = 64 << 20 // for a root
)

// Version is one content that a plan file has had.
type Version struct {
	Sum  string
	Seen time.Time
	file string
	plan string // key of the path
}

// versionHeader is the first line of a version's file. The content follows, unchanged.
type versionHeader struct {
	formatStamp
	Path string      `json:"path"`
	Mode fs.FileMode `json:"mode,omitempty"` // the plan's permissions, if they are known
}

func (r Root) versionsDir() string { return filepath.Join(r.dir, "versions") }

// Versions lists the versions of the plan at path, or with "" of every plan, newest first.
func (r Root) Versions(path string) []Version {
	entries, _ := os.ReadDir(r.versionsDir()) // none were saved
	var versions []Version
	for _, e := range slices.Backward(entries) {
		parts := strings.Split(e.Name(), "-")
		nanos, err := strconv.ParseInt(parts[0], 10, 64)
		if err == nil && len(parts) == 3 && (path == "" || parts[1] == key(path)) {
			versions = append(versions, Version{
				Sum:  parts[2],
				Seen: time.Unix(0, nanos),
				file: filepath.Join(r.versionsDir(), e.Name()),
				plan: parts[1],
			})
		}
	}
	return versions
}

// Read returns the version's content and the path that it had.
func (v Version) Read() (path string, data []byte, err error) {
	data, err = os.ReadFile(v.file)
	if err != nil {
		return "", nil, err
	}
	var header versionHeader
	line, data, _ := bytes.Cut(data, []byte("\n"))
	if err := json.Unmarshal(line, &header); err != nil || header.Version > formatVersion || ledger.Sum(data) != v.Sum {
		return "", nil, fmt.Errorf("%s is damaged, or from a newer planwatchd", v.file)
	}
	return header.Path, data, nil
}

// IsOf reports whether this is a version of the plan at path.
func (v Version) IsOf(path string) bool { return v.plan == key(path) }

// Mode returns the permissions that the plan last had with this content, or 0 if they are not known.
func (v Version) Mode() fs.FileMode {
	const longestHeader = 32 << 10
	head, _, _ := safefile.ReadHead(v.file, longestHeader) // Read reports what is wrong with the file
	line, _, _ := bytes.Cut(head, []byte("\n"))
	var header versionHeader
	if json.Unmarshal(line, &header) != nil {
		return 0
	}
	return header.Mode.Perm()
}

// SetMode notes the plan's permissions, unless mode is 0. The version keeps its place in the order.
func (v Version) SetMode(mode fs.FileMode) error {
	if mode == 0 || mode == v.Mode() {
		return nil
	}
	path, data, err := v.Read()
	if err != nil {
		return nil // it cannot be restored, and may be a newer planwatchd's
	}
	return writeVersion(v.file, path, data, mode)
}

func writeVersion(file, path string, data []byte, mode fs.FileMode) error {
	header, err := json.Marshal(versionHeader{formatStamp{formatVersion}, path, mode})
	if err != nil {
		return err
	}
	return write(file, slices.Concat(header, []byte("\n"), data))
}

// SaveVersion is SaveVersionWithMode for content whose permissions are not known.
func (r Root) SaveVersion(path string, data []byte, now time.Time) error {
	return r.SaveVersionWithMode(path, data, 0, now)
}

// SaveVersionWithMode durably keeps data as the newest version of the plan at path.
func (r Root) SaveVersionWithMode(path string, data []byte, mode fs.FileMode, now time.Time) error {
	versions := r.Versions("")
	sum := ledger.Sum(data)
	plan := key(path)
	if len(versions) > 0 && !now.After(versions[0].Seen) {
		now = versions[0].Seen.Add(time.Nanosecond) // the names give the order
	}
	file := filepath.Join(r.versionsDir(), fmt.Sprintf("%019d-%s-%s", now.UnixNano(), plan, sum))
	if i := slices.IndexFunc(versions, func(v Version) bool { return v.Sum == sum && v.plan == plan }); i >= 0 {
		if err := versions[i].SetMode(mode); err != nil {
			return err
		}
		return os.Rename(versions[i].file, file)
	}
	if err := writeVersion(file, path, data, mode); err != nil {
		return err
	}
	count := 1
	size := int64(len(data))
	perPlan := map[string]int{plan: 1}
	for _, v := range versions {
		if info, err := os.Stat(v.file); err == nil {
			size += info.Size()
		}
		count++
		perPlan[v.plan]++
		if perPlan[v.plan] > versionsPerPlan || count > versionsPerRoot || size > versionBytes {
			_ = os.Remove(v.file) // the next save tries again
		}
	}
	return nil
}
