package npm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"nodewheel/internal/files"
	"nodewheel/internal/textfile"
)

// A Manager is a package manager.
type Manager string

// The package managers. Berry is Yarn 2 and later.
const (
	NPM   Manager = "npm"
	PNPM  Manager = "pnpm"
	Yarn  Manager = "yarn"
	Berry Manager = "yarn-berry"
)

// Tool is the manager's command.
func (m Manager) Tool() string { return strings.TrimSuffix(string(m), "-berry") }

// A Project is what one run of a package manager installs: an app, or the workspace around it.
type Project struct {
	Root     string // absolute, without symbolic links
	AppDir   string // likewise
	Manager  Manager
	LockFile string // "" when there is none

	App, RootManifest *Manifest

	patterns  []string // name the workspace's members
	committed settings // set by ForRelease
}

type lockFile struct {
	name    string
	manager Manager
	traces  []string // what the manager leaves in node_modules
}

// lockFiles is in order of precedence.
var lockFiles = []lockFile{
	{"pnpm-lock.yaml", PNPM, []string{".modules.yaml"}},
	{"yarn.lock", Yarn, []string{".yarn-integrity", ".yarn-state.yml"}},
	{"npm-shrinkwrap.json", NPM, []string{".package-lock.json"}},
	{"package-lock.json", NPM, []string{".package-lock.json"}},
}

// FindProject finds the project of the package in appDir.
func FindProject(appDir string) (*Project, error) {
	app, err := ReadManifest(appDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no package.json; run nodewheel in the app's folder, or set app.dir", appDir)
	} else if err != nil {
		return nil, err
	}
	p := &Project{App: app, RootManifest: app}
	if appDir, err = filepath.Abs(appDir); err != nil {
		return nil, err
	}
	if p.AppDir, err = filepath.EvalSymlinks(appDir); err != nil {
		return nil, err
	}
	if p.Root, err = findRoot(p.AppDir); err != nil {
		return nil, err
	}
	if p.Root != p.AppDir {
		p.RootManifest, err = ReadManifest(p.Root)
		if errors.Is(err, fs.ErrNotExist) {
			p.RootManifest = &Manifest{} // A pnpm workspace needs none.
		} else if err != nil {
			return nil, err
		}
	}
	if p.patterns, err = workspacePatterns(p.Root); err != nil {
		return nil, err
	}
	return p, p.findManager()
}

// findManager chooses among several lock files by what is installed, then by "packageManager".
func (p *Project) findManager() error {
	declared, version := SplitSpec(p.RootManifest.PackageManager)
	p.Manager = NPM
	if declared == "pnpm" || declared == "yarn" {
		p.Manager = Manager(declared)
	} else if files.Exists(p.Root, "pnpm-workspace.yaml") {
		p.Manager = PNPM
	}
	best := -1
	for _, lock := range lockFiles {
		score := 0
		if declared == string(lock.manager) {
			score = 1
		}
		left := func(trace string) bool { return files.Exists(p.Root, "node_modules", trace) }
		if slices.ContainsFunc(lock.traces, left) {
			score += 2
		}
		if score > best && files.Exists(p.Root, lock.name) {
			best, p.Manager, p.LockFile = score, lock.manager, filepath.Join(p.Root, lock.name)
		}
	}
	if p.Manager != Yarn {
		return nil
	}
	berry := declared == "yarn" && !strings.HasPrefix(version, "1.")
	if p.LockFile != "" {
		lock, err := textfile.Read(p.LockFile)
		if err != nil {
			return err
		}
		berry = bytes.Contains(lock, []byte("__metadata:"))
	}
	if berry {
		p.Manager = Berry
	}
	return nil
}

// readYAML leaves v alone when there is no such file.
func readYAML(file string, v any) error {
	if !files.Exists(file) {
		return nil
	}
	data, err := textfile.Read(file)
	if err != nil {
		return err
	}
	// pnpm writes its record as JSON, whose keys may be longer than the 1024 characters that YAML allows.
	// Written again as YAML, they take the form for long keys.
	var value any
	if json.Unmarshal(data, &value) == nil {
		data, err = yaml.Marshal(value)
	}
	if err := errors.Join(err, yaml.Unmarshal(data, v)); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}
