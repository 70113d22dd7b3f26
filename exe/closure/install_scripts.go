package closure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/jsimports"
	"nodewheel/exe/native"
	"nodewheel/exe/npm"
	"nodewheel/internal/shebang"
)

// undoInstallScript deals with a program that an install script put in for this machine.
// The target gets what the script would have put there: its platform package's program of that name.
// Failing that, it gets the tarball's Node script, which may be slower or complain of the skipped install.
func (s *selection) undoInstallScript(ctx context.Context, m *member, it item) (item, error) {
	rel := relative(m.dir, it.path)
	command := s.isCommand(m, it)
	scriptRan := m.HasInstallScript() && !m.fetched() && !m.inBundle
	mayBeReplaced := scriptRan && !m.own && it.binary.Kind == native.Program
	staysRight := s.fits(it) && (!command || len(m.providers()) == 0)
	namesItsPlatform := hintsIn(rel).os != "" || strings.HasPrefix(rel, "build/") || strings.HasSuffix(rel, ".exe")
	if !mayBeReplaced || staysRight || !command && namesItsPlatform {
		return it, nil
	}
	named, only := s.providedProgram(m, it)
	if named != nil {
		return *named, nil
	}
	release := npm.Release{Name: m.Name, Version: m.Version}
	if m.locked != nil {
		release = m.locked.Release()
	}
	fetched, err := npm.Fetch(ctx, s.cache, s.project.Root, []npm.Release{release})
	if err != nil && !errors.Is(err, npm.ErrNotPublished) {
		return it, fmt.Errorf("the install script of %s left a %s at %s, "+
			"and its tarball is needed to see what was there: %w", m, it.binary.Describe(), rel, err)
	}
	if err == nil && isNodeScript(filepath.Join(fetched[0], rel)) {
		original := item{path: it.path, source: filepath.Join(fetched[0], rel)}
		err := sniff(&original)
		return original, err
	}
	if only != nil && command && !s.fits(it) {
		return *only, nil
	}
	return it, nil
}

// providedProgram looks in m's platform packages for a program to put in the place of it:
// one of the same name, or else the only one there is.
func (s *selection) providedProgram(m *member, it item) (named, only *item) {
	if !strings.HasSuffix(it.path, s.platform.ExeSuffix) {
		return nil, nil // Windows starts no program by such a name, so there the script leaves its Node script alone.
	}
	var programs []*item
	for _, provider := range m.providers() {
		for _, candidate := range provider.items {
			if !s.fits(candidate) || candidate.binary.Kind != native.Program {
				continue
			}
			preferred := named == nil || slices.Contains(wordsOf(provider.Name), baselineBuild)
			if preferred && stem(candidate.path) == stem(it.path) {
				named = &candidate
			}
			candidate.path = it.path
			programs = append(programs, &candidate)
		}
	}
	if len(programs) == 1 {
		only = programs[0]
	}
	return named, only
}

const allowScript = "allow that script (see ignore-scripts and allowScripts, or your manager's like), " +
	"remove node_modules and build again"

// fillPlaceholders deals with commands that an install script would have replaced, had it run.
func (s *selection) fillPlaceholders(m *member) error {
	if m.own || !m.HasInstallScript() {
		return nil
	}
	m.shipped = slices.Clone(m.shipped)
	for i, it := range m.shipped {
		if !s.isCommand(m, it) || !isPlaceholder(it) {
			continue
		}
		program := cmp.Or(s.providedProgram(m, it))
		if program != nil {
			m.shipped[i] = *program
		} else if slices.Contains(s.entries, it.path) {
			return fmt.Errorf("%s is a placeholder that the install script of %s has not replaced; %s",
				s.rules.name(m.pkg, it.path), m, allowScript)
		}
	}
	return nil
}

// isPlaceholder recognises a command that npm's link to it could not start.
func isPlaceholder(it item) bool {
	if !it.isText() || isNodeScript(it.source) {
		return false
	}
	line, _ := shebang.Read(it.source) // A file that cannot be read starts nothing.
	return !line.IsScript() || strings.HasSuffix(it.path, ".exe")
}

func isNodeScript(name string) bool {
	line, err := shebang.Read(name)
	return line.StartsNode() || err == nil && jsimports.HasScriptName(name)
}

// checkScripts looks for install scripts that have not run, since a package may then lack files that it needs.
// That stops a release if the commit's settings allow the script. Otherwise it is a warning.
func (s *selection) checkScripts() error {
	var policy npm.ScriptPolicy
	type notRun struct {
		isFetched bool // the package is for another platform, so its script cannot run here
		isDue     bool // this is a release, and the commit allows the script
	}
	names := map[notRun][]string{}
	for _, m := range s.list {
		if m.own || !m.HasInstallScript() {
			continue
		}
		var err error
		if policy, err = s.scripts(); err != nil {
			return err
		}
		if m.fetched() || policy.Skips(m.Manifest, m.spec) {
			why := notRun{isFetched: m.fetched(), isDue: s.app.Fresh && policy.Allows(m.Manifest, m.spec)}
			names[why] = append(names[why], m.String())
		}
	}
	skipped, foreign := listOf(names[notRun{}]), listOf(names[notRun{isFetched: true}])
	dueSkipped, dueForeign := listOf(names[notRun{isDue: true}]), listOf(names[notRun{isFetched: true, isDue: true}])
	if skipped != "" {
		s.notef("%s skips the install script of %s, so files that it makes may be missing; %s",
			s.project.Manager.Tool(), skipped, policy.Remedy)
	}
	if foreign != "" {
		s.notef("the install script of %s cannot run for %s on this machine, so files that it makes may be missing; "+
			"test that target, or build it on its own kind of machine (ci.native)", foreign, s.platform)
	}
	if dueSkipped != "" {
		s.refuse(fmt.Errorf("the release would lack the work of the install scripts of %s, which the project allows: %w",
			dueSkipped, cmp.Or(policy.Override, errors.New(policy.Remedy))))
	}
	if dueForeign != "" {
		s.refuse(fmt.Errorf("the install script of %s cannot run for %s on this machine, so the release would lack its "+
			"work. Build that target on its own kind of machine (ci.native). If a package works without its script, "+
			`set its name to false under "allowScripts" in %s`,
			dueForeign, s.platform, filepath.Join(s.project.Root, "package.json")))
	}
	return nil
}

func listOf(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
