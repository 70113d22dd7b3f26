package closure

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"nodewheel/exe/native"
	"nodewheel/exe/npm"
)

// undoInstallScript deals with a program that an install script put in for this machine.
// The target gets what the script would have put there: its platform package's program of that name.
// Failing that, it gets the tarball's Node script, which may be slower or complain of the skipped install.
func (s *selection) undoInstallScript(ctx context.Context, m *member, it item) (item, error) {
	rel := relative(m.dir, it.path)
	command, providers := s.isCommand(m, it), m.providers()
	switch {
	case m.own || m.fetched() || m.inBundle || !m.HasInstallScript() || it.binary.Kind != native.Program,
		s.fits(it) && (!command || len(providers) == 0),
		!command && (hintsIn(rel).os != "" || strings.HasPrefix(rel, "build/") || strings.HasSuffix(rel, ".exe")):
		return it, nil
	}
	var programs []item
	for _, provider := range providers {
		for _, candidate := range provider.items {
			if !s.fits(candidate) || candidate.binary.Kind != native.Program {
				continue
			}
			alike := stem(candidate.path) == stem(it.path)
			if candidate.path = it.path; alike {
				return candidate, nil
			}
			programs = append(programs, candidate)
		}
	}
	release := npm.Release{Name: m.Name, Version: m.Version}
	if m.locked != nil {
		release = m.locked.Release()
	}
	fetched, err := npm.Fetch(ctx, s.cache, s.project.Root, []npm.Release{release})
	if err != nil && !errors.Is(err, npm.ErrNotPublished) {
		return it, fmt.Errorf("the install script of %s left a %s at %s, and its tarball is needed to see what was there: %w", m, it.binary.Describe(), rel, err)
	}
	if err == nil && isNodeScript(filepath.Join(fetched[0], rel)) {
		original := item{path: it.path, source: filepath.Join(fetched[0], rel)}
		err := sniff(&original)
		return original, err
	}
	if len(programs) == 1 && command && !s.fits(it) {
		return programs[0], nil
	}
	return it, nil
}

func isNodeScript(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	line, _, _ := bufio.NewReader(file).ReadLine()
	return strings.HasPrefix(string(line), "#!") && strings.Contains(string(line), "node") || matchAny([]string{"*.{js,mjs,cjs}"}, filepath.Base(name))
}
