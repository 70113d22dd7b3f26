package closure

import (
	"cmp"
	"slices"
	"strings"

	"nodewheel/exe/npm"
	"nodewheel/internal/setting"
)

// CheckEngines refuses a Node that a package's "engines" rules out.
func CheckEngines(m *npm.Manifest, node string) error {
	if !npm.RulesOut(m.Node, node) {
		return nil
	}
	return setting.Errorf("exe.node", `%s needs Node %s ("engines" in its package.json), but Node %s would ship; `+
		`set node under [exe] to an exact version in that range`, cmp.Or(m.Name, "the app"), m.Node, node)
}

// checkEngines holds the app, and any package whose command it runs, to "engines". Other packages only get a warning,
// as they do from npm: many name an upper bound that newer Nodes meet anyway.
func (s *selection) checkEngines() error {
	for _, m := range s.list {
		err := CheckEngines(m.Manifest, s.app.NodeVersion)
		if err == nil {
			continue
		}
		if m == s.list[0] || slices.ContainsFunc(s.entries, m.holds) {
			return err
		}
		s.notef("%s asks for Node %s, but Node %s ships; test the app, or choose another Node with exe.node",
			m, m.Node, s.app.NodeVersion)
	}
	return nil
}

// checkScripts warns of install scripts that have not run, since a package may then lack files that it needs.
func (s *selection) checkScripts() error {
	var skipped, fetched []string
	remedy := ""
	for _, m := range s.list {
		if m.own || !m.HasInstallScript() {
			continue
		}
		policy, err := s.scripts()
		if err != nil {
			return err
		}
		if m.fetched() {
			fetched = append(fetched, m.String())
		} else if policy.Skips(m.Manifest, m.spec) {
			skipped, remedy = append(skipped, m.String()), policy.Remedy
		}
	}
	if len(skipped) > 0 {
		s.notef("%s skips the install script of %s, so files that it makes may be missing; %s",
			s.project.Manager.Tool(), listOf(skipped), remedy)
	}
	if len(fetched) > 0 {
		s.notef("the install script of %s cannot run for %s on this machine, so files that it makes may be missing; "+
			"test that target, or build it on its own kind of machine (ci.native)", listOf(fetched), s.platform)
	}
	return nil
}

func listOf(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
