package release

import (
	"path/filepath"
	"slices"

	"nodewheel/exe/target"
	"nodewheel/wheel/audit"
	"nodewheel/wheel/backend"
)

// A Kind is what an Artifact is.
type Kind string

// The kinds, in the order that a plan lists them.
const (
	Executable   Kind = "executable"
	Sidecar      Kind = "sidecar"
	RuntimeWheel Kind = "runtime wheel"
	SDKWheel     Kind = "SDK wheel"
)

// An Artifact is one output of a build. A plan lists each once, and the dry run, the build, the
// audit, the clean-up and the report all read that list.
type Artifact struct {
	Kind     Kind
	Platform target.Platform // none for a pure wheel
	Name     string          // a wheel's project, or a sidecar's suffix
	Path     string          // a wheel has none until it is built, since its name holds its tag

	// The build fills in these.
	Size   int64
	SHA256 string // of a wheel
	Tag    string // a wheel's platform tag
	Note   string // for people: what an executable holds, or what raised a wheel's tag

	Backend *backend.Used // the Python build backend that ran for a wheel, if any
}

// IsWheel tells wheels from the programs that go into them.
func (a *Artifact) IsWheel() bool { return a.Kind == RuntimeWheel || a.Kind == SDKWheel }

// InstallsOn reports a wheel that pip would take on a platform.
func (a *Artifact) InstallsOn(p target.Platform) bool {
	return a.IsWheel() && (a.IsPure() || a.Platform == p)
}

// IsPure reports a wheel for every platform.
func (a *Artifact) IsPure() bool { return a.Platform == target.Platform{} }

// Artifacts is a list of them.
type Artifacts []*Artifact

func (list Artifacts) clone() (copies Artifacts) {
	for _, a := range list {
		copies = append(copies, new(*a))
	}
	return copies
}

// Of picks those of some kinds.
func (list Artifacts) Of(kinds ...Kind) Artifacts {
	return slices.DeleteFunc(slices.Clone(list), func(a *Artifact) bool { return !slices.Contains(kinds, a.Kind) })
}

// For picks those of one platform.
func (list Artifacts) For(p target.Platform) Artifacts {
	return slices.DeleteFunc(slices.Clone(list), func(a *Artifact) bool { return a.Platform != p })
}

// Wheels picks the runtime's wheels and the SDKs'.
func (list Artifacts) Wheels() Artifacts { return list.Of(RuntimeWheel, SDKWheel) }

// Names lists each Name once.
func (list Artifacts) Names() (names []string) {
	for _, a := range list {
		if !slices.Contains(names, a.Name) {
			names = append(names, a.Name)
		}
	}
	return names
}

// programs lists each platform's executable and sidecars.
func (p *Project) programs(platforms []target.Platform) (list Artifacts) {
	for _, platform := range platforms {
		path := filepath.Join(p.exeDir(), platform.FileName(p.Name))
		list = append(list, &Artifact{Kind: Executable, Platform: platform, Path: path})
		for _, s := range p.sidecars() {
			if s.IsFor(platform) {
				suffix := s.SuffixOn(platform)
				beside := platform.SidecarName(path, suffix)
				list = append(list, &Artifact{Kind: Sidecar, Platform: platform, Name: suffix, Path: beside})
			}
		}
	}
	return list
}

// artifacts lists all that a release for these platforms consists of. The Python side must be sound.
func (p *Project) artifacts(platforms []target.Platform) Artifacts {
	list := p.programs(platforms)
	for _, platform := range platforms {
		list = append(list, &Artifact{Kind: RuntimeWheel, Platform: platform, Name: p.wheels.RuntimeName()})
	}
	for _, name := range p.wheels.SDKNames() {
		list = append(list, &Artifact{Kind: SDKWheel, Name: name})
	}
	return list
}

// expectation is what the audit holds a release of these artifacts to.
func (p *Project) expectation(list Artifacts) *audit.Expectation {
	want := &audit.Expectation{
		Runtime: p.wheels.RuntimeName(), SDKs: list.Of(SDKWheel).Names(),
		Sidecars: sidecarSuffixes(list), Tags: map[target.Platform]string{},
	}
	for _, a := range list.Of(RuntimeWheel) {
		want.Platforms = append(want.Platforms, a.Platform)
		want.Tags[a.Platform] = p.Config.Runtime.PlatformTag(a.Platform)
	}
	return want
}

func sidecarSuffixes(list Artifacts) map[target.Platform][]string {
	suffixes := map[target.Platform][]string{}
	for _, a := range list.Of(Sidecar) {
		suffixes[a.Platform] = append(suffixes[a.Platform], a.Name)
	}
	return suffixes
}
