package audit

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"nodewheel/exe/native"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/wheel/locator"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
	"nodewheel/wheel/sbom"
)

// verifyExecutable checks a program's macOS signatures and, if it is one of ours, its payload and its Node's signature.
func (a *auditor) verifyExecutable(name string, file *io.SectionReader, binary *native.Binary) (faults []error) {
	note := func(what string, err error) {
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", what, err))
		}
	}
	packed, err := payload.Find(file, file.Size())
	ours := !errors.Is(err, payload.ErrNotFound)
	if ours && err == nil {
		err = packed.Verify()
	}
	if ours && err != nil {
		note(name, err)
		return faults
	}
	if ours && a.options.OnPayload != nil {
		note(name, a.options.OnPayload(name, packed))
	}
	for _, image := range binary.Images {
		if image.OS != target.MacOS {
			continue
		}
		note(name, verifySignature(file, image.Arch))
		if ours {
			index, _ := packed.Index() // Verify has read it
			if node, found := index.Lookup(payload.NodePath); found {
				note("the Node in "+name, verifySignature(packed.Open(node), image.Arch))
			}
			break
		}
	}
	return faults
}

func verifySignature(file *io.SectionReader, arch string) error {
	err := native.VerifySignature(file, file.Size(), arch)
	if errors.Is(err, native.ErrUnsigned) && arch != target.ARM64 {
		return nil
	} else if err != nil {
		return fmt.Errorf("macOS would kill it: %w", err)
	}
	return nil
}

// checkOwn holds a wheel that nodewheel built to its own record.
func (a *auditor) checkOwn() {
	if runtime := a.Provenance.Runtime; runtime != nil {
		a.checkRuntime(runtime)
	} else if a.Filename.Platform != metadata.AnyPlatform {
		a.errorf("an SDK wheel must be tagged %s", metadata.AnyPlatform)
	}
	version, err := metadata.ParseVersion(a.Metadata.Version)
	if err != nil {
		return
	}
	record := a.Provenance
	checkPins(&a.collector, "it", a.Metadata, record.Pins, record.Pins, version)
	// A development build comes from a working tree, and nobody takes it for more.
	if record.Untraced != "" && record.Commit != "" && !version.IsLocal() {
		a.warnf("its contents were not traced to commit %.8s: %s", record.Commit, record.Untraced)
	}
}

func (a *auditor) checkRuntime(runtime *metadata.RuntimeRecord) {
	tagged := a.Filename.Platform
	if p, known := platform.Of(tagged); known {
		tagged = p.String()
	}
	if a.Filename.Name != "" && tagged != runtime.Platform {
		a.errorf("it was built for %s, but is tagged %s", runtime.Platform, a.Filename.Platform)
	}
	m := a.byName[runtime.Executable]
	switch {
	case m == nil:
		a.errorf("the executable %s is missing", runtime.Executable)
	case runtime.IsThin():
		a.checkThin(runtime)
	case runtime.IsPure():
		a.errorf("it holds an executable, so it cannot serve every platform")
	case m.intact && !m.program && len(m.faults) == 0:
		a.errorf("the executable %s is not a native program", runtime.Executable)
	}
	if runtime.Foreign {
		a.warnf("check cannot see inside %s, which another tool built. If it packs programs or libraries that need "+
			"a newer system than %s, state a higher tag", runtime.Name, a.Filename.Platform)
	}
	a.checkPrograms(runtime)
}

// checkThin finds what a thin wheel cannot run without: its app, any Node, and addons that any Node loads.
func (a *auditor) checkThin(runtime *metadata.RuntimeRecord) {
	if !slices.ContainsFunc(a.members, func(m *member) bool { return runtime.InApp(m.name) }) {
		a.errorf("the app's folder %s is missing", runtime.App)
	}
	requiresNode := slices.ContainsFunc(a.Metadata.RequiresDist, func(text string) bool {
		r, err := metadata.ParseRequirement(text)
		return err == nil && metadata.NormalizeName(r.Name) == locator.NodeProject
	})
	if !requiresNode && !runtime.NeedsNoNode {
		a.errorf("it holds no Node, and does not require %s", locator.NodeProject)
	}
	for _, f := range a.Binaries.Files() {
		if f.NodeABI != 0 {
			a.errorf("%s does not use Node-API, so most of the Nodes that the wheel allows cannot load it", f)
		}
	}
	a.Bill = a.readSmall(sbom.File, maxBill)
}

const maxBill = 64 << 20

// checkPrograms finds the sidecars, and nothing beside them that is for another wheel or none.
func (a *auditor) checkPrograms(runtime *metadata.RuntimeRecord) {
	p, _ := target.ParsePlatform(runtime.Platform) // A pure wheel has none, and checkRuntime has reported an unknown one.
	stem, folder := p.SidecarName(runtime.Executable, ""), path.Dir(runtime.Executable)
	// A sidecar may be a folder, so a member belongs to the entry of the executable's folder that holds it.
	entryOf := func(m *member) string {
		inside, _, _ := strings.Cut(strings.TrimPrefix(m.name, folder+"/"), "/")
		return path.Join(folder, inside)
	}
	expected, found := map[string]bool{runtime.Executable: true}, map[string]bool{}
	for _, suffix := range runtime.Sidecars {
		expected[stem+suffix] = true
	}
	for _, command := range runtime.Commands {
		expected[path.Join(folder, command+p.ExeSuffix)] = true
	}
	isForOther := func(entry string) bool {
		return slices.ContainsFunc(target.Supported(), func(other target.Platform) bool {
			return other != p && strings.HasPrefix(entry, strings.TrimSuffix(stem, p.String())+other.String())
		})
	}
	for _, m := range a.members {
		entry, runs := entryOf(m), m.program || m.mode&0o111 != 0
		switch {
		case !strings.HasPrefix(m.name, folder+"/"):
		case expected[entry]:
			found[entry] = true
		// A team's notes or data may be named like the executable.
		case strings.HasPrefix(entry, stem) && runs:
			a.errorf("%s is an extra sidecar, which the wheel was not built with", m.name)
		case isForOther(entry) && runs:
			a.errorf("%s is another platform's executable or sidecar", m.name)
		case entry == folder+"/node":
			a.errorf("%s is part of the node carrier, which is for local development only", m.name)
		}
	}
	for _, suffix := range sortedSet(runtime.Sidecars) {
		if !found[stem+suffix] {
			a.errorf("the sidecar %s is missing", stem+suffix)
		}
	}
}

// checkPins requires each project in required, and an exact pin on every requirement that names one in pinned.
func checkPins(c *collector, who string, core metadata.Core, required, pinned []string, version metadata.Version) {
	isPinned, seen := map[string]bool{}, map[string]bool{}
	for _, name := range pinned {
		isPinned[metadata.NormalizeName(name)] = true
	}
	for _, text := range core.RequiresDist {
		r, err := metadata.ParseRequirement(text)
		name := metadata.NormalizeName(r.Name)
		// A project may name itself to gather its extras.
		if err != nil || !isPinned[name] || name == metadata.NormalizeName(core.Name) {
			continue
		}
		seen[name] = true
		if !r.Pins(version) {
			c.errorf("%s requires %s, and must require %s==%s", who, text, r.Name, version)
		}
	}
	for _, name := range required {
		if !seen[metadata.NormalizeName(name)] {
			c.errorf("%s does not require %s==%s", who, name, version)
		}
	}
}
