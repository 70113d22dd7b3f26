package metadata

import (
	"encoding/json"
	"fmt"
	"strings"
)

// ProvenanceFile is the name of the provenance record in .dist-info.
const ProvenanceFile = "nodewheel.json"

const provenanceFormat = 1

// Provenance records where a wheel came from, and its part in a release.
type Provenance struct {
	Commit string `json:"commit"` // empty outside a git repository
	Clean  bool   `json:"clean"`  // whether git saw no uncommitted change

	// Traced says that all the contents were made from a fresh checkout of Commit. If they were not,
	// Untraced gives the reason. The wheels of nodewheel 0.1.0 have neither.
	Traced   bool     `json:"traced,omitempty"`
	Untraced string   `json:"untraced,omitempty"`
	Ignored  []string `json:"ignored,omitempty"` // git-ignored paths that were taken on the user's word

	// Runtime is set in a runtime wheel only.
	Runtime *RuntimeRecord `json:"runtime,omitempty"`
	// Pins is set in an SDK wheel only: the release's projects that it requires, the runtime first.
	Pins []string `json:"pins,omitempty"`
}

// A RuntimeRecord names the programs in a runtime wheel.
type RuntimeRecord struct {
	Platform   string   `json:"platform"`           // such as linux-x64, or AnyPlatform for a pure thin wheel
	Executable string   `json:"executable"`         // its path in the wheel
	Sidecars   []string `json:"sidecars,omitempty"` // sorted suffixes; each names a file or folder beside Executable

	// The wheels of nodewheel 0.1.0 lack these.
	Name     string   `json:"name,omitempty"`     // the executable's, as it was built: acme-linux-x64
	Module   string   `json:"module,omitempty"`   // the Python module that finds it
	Commands []string `json:"commands,omitempty"` // the default first, whether or not they are installed
	Foreign  bool     `json:"foreign,omitempty"`  // another tool built the executable

	// App is set in a thin wheel only: the folder of the app's files. Executable is then a script that starts it.
	App string `json:"app,omitempty"`
	// NeedsNoNode says that a thin wheel's app is native programs alone.
	NeedsNoNode bool `json:"needs_no_node,omitempty"`
}

// IsPure reports a wheel that serves every platform.
func (r *RuntimeRecord) IsPure() bool { return r != nil && r.Platform == AnyPlatform }

// IsThin reports a wheel that holds the app as plain files, and no Node.
func (r *RuntimeRecord) IsThin() bool { return r != nil && r.App != "" }

// InApp reports a file of a thin wheel that is the app's.
func (r *RuntimeRecord) InApp(member string) bool {
	return r.IsThin() && strings.HasPrefix(member, r.App+"/")
}

type storedProvenance struct {
	Format int `json:"format"`
	Provenance
}

// Bytes is the provenance file.
func (p Provenance) Bytes() []byte {
	data, _ := json.MarshalIndent(storedProvenance{provenanceFormat, p}, "", "  ") // plain fields cannot fail
	return append(data, '\n')
}

// ParseProvenance reads a provenance file.
func ParseProvenance(data []byte) (Provenance, error) {
	var stored storedProvenance
	if err := json.Unmarshal(data, &stored); err != nil {
		return Provenance{}, fmt.Errorf("%s cannot be read: %w", ProvenanceFile, err)
	}
	if stored.Format != provenanceFormat {
		return Provenance{}, fmt.Errorf("%s has format %d, and this nodewheel reads format %d; "+
			"use the version that built the wheel",
			ProvenanceFile, stored.Format, provenanceFormat)
	}
	return stored.Provenance, nil
}
