package store

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
)

// Evidence is not synced, so that it costs a run next to nothing. What a power cut loses reads as claimed.
func (r Root) evidencePath(path string) string { return filepath.Join(r.dir, "evidence", key(path)) }

// Evidence returns what is stored of the finished actions of the plan at path, or nil.
func (r Root) Evidence(path string) []byte {
	data, _ := os.ReadFile(r.evidencePath(path)) // without it, every success is a claim
	return data
}

// ReplaceEvidence stores the evidence of the plan at path. nil deletes it.
func (r Root) ReplaceEvidence(path string, data []byte) error {
	file := r.evidencePath(path)
	if data == nil {
		if err := os.Remove(file); !isMissing(err) {
			return err
		}
		return nil
	}
	err := os.MkdirAll(filepath.Dir(file), 0o700)
	if err == nil {
		err = os.WriteFile(file+".new", data, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}

// AppendEvidence adds to the evidence of the plan at path. It returns fs.ErrNotExist if there is none yet.
func (r Root) AppendEvidence(path string, lines []byte) error {
	f, err := os.OpenFile(r.evidencePath(path), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(lines)
	return errors.Join(err, f.Close())
}

func (r Root) queuedPath(path string) string { return filepath.Join(r.dir, "queued-"+key(path)) }

// SetQueuedRun notes the latest run to be queued for the plan at path, so that nobody need read every record.
func (r Root) SetQueuedRun(path string, id int) error {
	return write(r.queuedPath(path), []byte(strconv.Itoa(id)))
}

// QueuedRun returns what SetQueuedRun noted, or 0.
func (r Root) QueuedRun(path string) int {
	data, _ := os.ReadFile(r.queuedPath(path)) // none was queued
	id, _ := strconv.Atoi(string(data))
	return id
}
