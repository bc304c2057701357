package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"slices"
	"testing"
	"time"
)

func TestPackageVersion(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.3": "1.2.3",
		"v0.0.0-20260102030405-0123456789ab+dirty": "0.0.0-20260102030405-0123456789ab+dirty",
		"devel": "0.0.0-devel",
		"":      "0.0.0-devel",
	} {
		if got := packageVersion(version); got != want {
			t.Errorf("%q: got %q, want %q", version, got, want)
		}
	}
}

func TestParseTargets(t *testing.T) {
	got, err := parseTargets("darwin/arm64,linux/amd64,darwin/arm64")
	if want := []target{{"darwin", "arm64"}, {"linux", "amd64"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	for _, list := range []string{"", "linux", "windows/amd64"} {
		if _, err := parseTargets(list); err == nil {
			t.Errorf("%q was accepted", list)
		}
	}
}

func TestArchiveKeepsModeAndDate(t *testing.T) {
	date := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	archive, err := tarGz("top", []file{{"planwatchd", 0o755, []byte("code")}}, date)
	if err != nil {
		t.Fatal(err)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		t.Fatal(err)
	}
	r := tar.NewReader(unzipped)
	h, err := r.Next()
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(r)
	if err != nil || string(data) != "code" || h.Name != "top/planwatchd" || h.Mode != 0o755 || !h.ModTime.Equal(date) {
		t.Errorf("got %+v holding %q, error %v", h, data, err)
	}
}
