package release

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/textfile"
	"nodewheel/wheel"
)

const (
	manifestName   = "release.json"
	sumsName       = "SHA256SUMS"
	manifestFormat = 1
)

// A manifest is release.json: what a folder's wheels are, and what it takes to build them again.
type manifest struct {
	Format          int             `json:"format"`
	Version         string          `json:"version"`
	Tag             string          `json:"tag"`
	Commit          string          `json:"commit"`
	Clean           bool            `json:"clean"`
	Nodewheel       string          `json:"nodewheel"`
	Go              string          `json:"go"`
	Node            string          `json:"node"`
	SourceDateEpoch *int64          `json:"source_date_epoch,omitempty"`
	Wheels          []manifestWheel `json:"wheels"`
}

type manifestWheel struct {
	File   string `json:"file"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// writeRecords stages release.json and SHA256SUMS. They also list this version's wheels that an
// earlier build left for other platforms.
func (p *Plan) writeRecords(out *output, result *Result, projects []string, stale func(string) bool) error {
	m := manifest{
		Format: manifestFormat, Version: p.Version.PEP440, Tag: p.Version.Tag, Commit: p.Version.Commit, Clean: p.Version.Clean,
		Nodewheel: ToolVersion, Go: result.Executables[0].Go, Node: p.Exe.App.Node.Version,
	}
	if !p.release.Time.IsZero() {
		m.SourceDateEpoch = new(p.release.Time.Unix())
	}
	for _, w := range result.Wheels {
		m.Wheels = append(m.Wheels, manifestWheel{filepath.Base(w.Path), w.Size, w.SHA256})
	}
	earlier, err := os.ReadDir(out.dir)
	if err != nil {
		return err
	}
	for _, file := range earlier {
		if _, ours := wheelOf(file.Name(), projects...); ours && !stale(file.Name()) {
			kept, err := measure(out.final(file.Name()))
			if err != nil {
				return err
			}
			m.Wheels = append(m.Wheels, kept)
		}
	}
	if err := writeSums(out.stage, m.Wheels); err != nil {
		return err
	}
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out.stage, manifestName), append(text, '\n'), 0o644)
}

// writeSums sorts the wheels by name, and lists them in dir's SHA256SUMS.
func writeSums(dir string, wheels []manifestWheel) error {
	slices.SortFunc(wheels, func(a, b manifestWheel) int { return strings.Compare(a.File, b.File) })
	var sums []byte
	for _, w := range wheels {
		sums = fmt.Appendf(sums, "%s  %s\n", w.SHA256, w.File)
	}
	return os.WriteFile(filepath.Join(dir, sumsName), sums, 0o644)
}

func measure(path string) (manifestWheel, error) {
	info, err := os.Stat(path)
	if err != nil {
		return manifestWheel{}, err
	}
	hash, err := files.Hash(path)
	return manifestWheel{filepath.Base(path), info.Size(), hash}, err
}

// readSums returns the hashes in a folder's SHA256SUMS by file name, if it has that file.
func readSums(dir string) map[string]string {
	sums := map[string]string{}
	text, _ := textfile.Read(filepath.Join(dir, sumsName))
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			sums[strings.TrimPrefix(fields[1], "*")] = strings.ToLower(fields[0])
		}
	}
	return sums
}

// recordsCover reports whether a folder's records will still be true once it holds these wheels.
// So are records that nodewheel did not write: they are not ours to remove.
func recordsCover(dir string, wheels []wheel.Built) bool {
	var m manifest
	if textfile.JSON(filepath.Join(dir, manifestName), &m) != nil || m.Nodewheel == "" {
		return true
	}
	return !slices.ContainsFunc(wheels, func(w wheel.Built) bool {
		return !slices.Contains(m.Wheels, manifestWheel{filepath.Base(w.Path), w.Size, w.SHA256})
	})
}
