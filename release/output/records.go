package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/textfile"
	"nodewheel/wheel/backend"
)

// The records beside a build's wheels.
const (
	ManifestName = "release.json"
	SumsName     = "SHA256SUMS"
)

const manifestFormat = 1

// A Manifest is release.json: what a folder's wheels are, and what it takes to build them again.
type Manifest struct {
	Format          int      `json:"format"`
	Version         string   `json:"version"`
	Tag             string   `json:"tag"`
	Commit          string   `json:"commit"`
	Clean           bool     `json:"clean"`
	Fresh           bool     `json:"fresh"`             // built from a fresh checkout of Commit
	Ignored         []string `json:"ignored,omitempty"` // git-ignored paths, taken on the user's word
	Nodewheel       string   `json:"nodewheel"`
	Go              string   `json:"go"`
	Node            string   `json:"node"`             // that ships, or that installed and built a thin app
	Layout          string   `json:"layout,omitempty"` // "thin", or "" for executables
	SourceDateEpoch *int64   `json:"source_date_epoch,omitempty"`
	Wheels          []Listed `json:"wheels"`

	// OtherNodes is the version of each target whose executable holds another Node than that above.
	OtherNodes map[target.Platform]string `json:"other_nodes,omitempty"`

	// Unsigned is the SHA-256 that each signed wheel had before, by file name. Another build gives that, and no other.
	Unsigned map[string]string `json:"unsigned,omitempty"`

	Backends map[string]*backend.Used `json:"backends,omitempty"` // by project, where one ran
}

// A Listed is a wheel as the records have it.
type Listed struct {
	File   string `json:"file"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// WriteRecords stages release.json and SHA256SUMS. Beside the manifest's wheels they list the kept
// ones, which an earlier build of this version left for other platforms.
func (f *Folder) WriteRecords(m Manifest, kept []string) error {
	m.Format = manifestFormat
	for _, path := range kept {
		w, err := measure(path)
		if err != nil {
			return err
		}
		m.Wheels = append(m.Wheels, w)
	}
	return errors.Join(f.writeSums(m.Wheels), f.writeManifest(m))
}

// RecordSigning stages those records that the folder has, for wheels that are staged in the place of unsigned ones.
func (f *Folder) RecordSigning(staged []string) error {
	m, hasManifest := f.readManifest()
	sums, unsigned := ReadSums(f.Dir), map[string]string{}
	maps.Copy(unsigned, m.Unsigned)
	for _, path := range staged {
		w, err := measure(path)
		if err != nil {
			return err
		}
		sums[w.File] = w.SHA256
		for i, old := range m.Wheels {
			if old.File == w.File {
				m.Wheels[i], unsigned[w.File] = w, old.SHA256
			}
		}
	}
	var listed []Listed
	for name, sum := range sums {
		listed = append(listed, Listed{File: name, SHA256: sum})
	}
	var failures []error
	if files.Exists(f.Final(SumsName)) {
		failures = append(failures, f.writeSums(listed))
	}
	if hasManifest {
		m.Unsigned = unsigned
		failures = append(failures, f.writeManifest(m))
	}
	return errors.Join(failures...)
}

// readManifest reads the folder's release.json. The user may have a file of that name, so it also says whose it is.
func (f *Folder) readManifest() (m Manifest, isOurs bool) {
	err := textfile.JSON(f.Final(ManifestName), &m)
	return m, err == nil && m.Nodewheel != ""
}

func (f *Folder) writeManifest(m Manifest) error {
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(f.Stage, ManifestName), append(text, '\n'), 0o644)
}

// RetireUntrueRecords has Commit remove our records, unless they list these very wheels already.
func (f *Folder) RetireUntrueRecords(wheels []Listed) {
	m, isOurs := f.readManifest()
	if isOurs && slices.ContainsFunc(wheels, func(w Listed) bool { return !slices.Contains(m.Wheels, w) }) {
		f.outdated = append(f.outdated, ManifestName, SumsName)
	}
}

// writeSums sorts the wheels by name, and stages SHA256SUMS.
func (f *Folder) writeSums(wheels []Listed) error {
	slices.SortFunc(wheels, func(a, b Listed) int { return strings.Compare(a.File, b.File) })
	var sums []byte
	for _, w := range wheels {
		sums = fmt.Appendf(sums, "%s  %s\n", w.SHA256, w.File)
	}
	return os.WriteFile(filepath.Join(f.Stage, SumsName), sums, 0o644)
}

// ReadSums returns the hashes in a folder's SHA256SUMS by file name, if it has that file.
func ReadSums(dir string) map[string]string {
	sums := map[string]string{}
	text, _ := textfile.Read(filepath.Join(dir, SumsName))
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if len(fields) == 2 {
			sums[strings.TrimPrefix(fields[1], "*")] = strings.ToLower(fields[0])
		}
	}
	return sums
}

func measure(path string) (Listed, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Listed{}, err
	}
	hash, err := files.Hash(path)
	return Listed{File: filepath.Base(path), Size: info.Size(), SHA256: hash}, err
}
