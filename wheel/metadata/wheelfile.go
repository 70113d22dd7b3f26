package metadata

import (
	"fmt"
	"strings"
)

// A WheelFile is the WHEEL file, which describes the archive itself.
type WheelFile struct {
	WheelVersion, Generator string
	RootIsPurelib           string // as it is written: uv takes only "true" for true
	Tags                    []string
	Build                   string
}

// ParseWheelFile reads a WHEEL file.
func ParseWheelFile(data []byte) (WheelFile, error) {
	headers, _, err := parseHeaders(data)
	if err != nil {
		return WheelFile{}, fmt.Errorf("WHEEL cannot be read: %w", err)
	}
	var w WheelFile
	for _, h := range headers {
		switch value := strings.TrimSpace(h.value); strings.ToLower(h.key) {
		case "wheel-version":
			w.WheelVersion = value
		case "generator":
			w.Generator = value
		case "root-is-purelib":
			w.RootIsPurelib = value
		case "tag":
			w.Tags = append(w.Tags, value)
		case "build":
			w.Build = value
		}
	}
	return w, nil
}

// Bytes is the WHEEL file.
func (w WheelFile) Bytes() []byte {
	var out strings.Builder
	writeHeader(&out, "Wheel-Version", w.WheelVersion)
	writeHeader(&out, "Generator", w.Generator)
	writeHeader(&out, "Root-Is-Purelib", w.RootIsPurelib)
	for _, tag := range w.Tags {
		writeHeader(&out, "Tag", tag)
	}
	if w.Build != "" {
		writeHeader(&out, "Build", w.Build)
	}
	return []byte(out.String())
}
