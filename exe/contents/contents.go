// Package contents is an executable's account of itself: what it was built from, and the
// packages inside it. Wheels take their SBOM and provenance from it.
package contents

import (
	"encoding/json"
	"fmt"

	"nodewheel/exe/payload"
	"nodewheel/exe/target"
)

// Path is the account's file in the payload.
const Path = "contents.json"

const maxBytes = 64 << 20

// Contents describes one executable. The payload's format version covers it.
type Contents struct {
	Platform      target.Platform `json:"platform"`
	Node          string          `json:"node"` // such as 24.18.1; for a thin app, the oldest that it runs on
	NodeSHA256    string          `json:"node_sha256"`
	NodeWheel     string          `json:"node_wheel,omitempty"` // the Python project that built Node, unless Node's own did
	NodeLibraries []Library       `json:"node_libraries,omitempty"`
	Go            string          `json:"go"` // the toolchain, such as go1.26.8
	Origin
	Version  string    `json:"version,omitempty"` // set if [app.env] holds it
	AppDir   string    `json:"app_dir"`           // the payload's folder that holds the app's package.json
	Launcher []Module  `json:"launcher"`          // what the launcher is made of
	Packages []Package `json:"packages"`
}

// HoldsNode is false for a thin app, and for one that needs no Node.
func (c *Contents) HoldsNode() bool { return c.NodeSHA256 != "" }

// An Origin says what sources something was built from.
type Origin struct {
	Commit  string   `json:"commit"`            // "" outside git
	Clean   bool     `json:"clean"`             // git saw no uncommitted change
	Fresh   bool     `json:"fresh,omitempty"`   // the sources were a fresh checkout of Commit
	Ignored []string `json:"ignored,omitempty"` // git-ignored paths that were added to it, on the user's word
}

// NodeLicense is the payload's file of Node's licence.
const NodeLicense = payload.LicensesDir + "/node/LICENSE"

// LibrariesLicense is the payload's file of the licence of Node's libraries, if it has any.
const LibrariesLicense = payload.LicensesDir + "/node-libraries/LICENSE"

// ThinLibrariesDir, beside a thin wheel's app, holds Node's libraries under the names by which addons ask for them.
const ThinLibrariesDir = "node/lib"

// A Library is a shared library that comes with Node.
type Library struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	License string `json:"license"` // an SPDX expression
	SHA256  string `json:"sha256"`
}

// A Module is Go code in the launcher.
type Module struct {
	Name        string `json:"name"` // its module path; "std" is Go's library and runtime
	Version     string `json:"version,omitempty"`
	License     string `json:"license"`      // an SPDX expression
	LicenseFile string `json:"license_file"` // in the payload
}

// A Package is an npm package in the payload.
type Package struct {
	Name         string   `json:"name"`
	Version      string   `json:"version,omitempty"`
	License      string   `json:"license,omitempty"` // as its package.json has it
	Path         string   `json:"path"`              // its folder in the payload, such as app/node_modules/ws
	Integrity    string   `json:"integrity,omitempty"`
	Own          bool     `json:"own,omitempty"`          // the app or one of its workspace packages
	Dependencies []string `json:"dependencies,omitempty"` // their Paths
}

// Read returns the account that a payload holds.
func Read(r *payload.Reader) (*Contents, error) {
	data, err := r.ReadFile(Path, maxBytes)
	if err != nil {
		return nil, err
	}
	var c Contents
	if err := json.Unmarshal(data, &c); err != nil {
		return nil, fmt.Errorf("%w: %s: %w", payload.ErrDamaged, Path, err)
	}
	return &c, nil
}

// Input is the account as a file to pack.
func (c *Contents) Input() (payload.Input, error) {
	data, err := json.Marshal(c)
	return payload.Input{Path: Path, Data: data, Size: int64(len(data)), Lane: payload.Record}, err
}
