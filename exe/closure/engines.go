package closure

import (
	"cmp"
	"slices"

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

func (s *selection) nodeVersion() string {
	return cmp.Or(s.app.OtherNodes[s.platform], s.app.NodeVersion)
}

// checkEngines holds the app, and any package whose command it runs, to "engines". Other packages only get a warning,
// as they do from npm: many name an upper bound that newer Nodes meet anyway.
func (s *selection) checkEngines() error {
	for _, m := range s.list {
		err := CheckEngines(m.Manifest, s.nodeVersion())
		if err == nil {
			continue
		}
		if s.isRun(m.pkg) {
			return err
		}
		s.notef("%s asks for Node %s, but Node %s ships; test the app, or choose another Node with exe.node",
			m, m.Node, s.nodeVersion())
	}
	return nil
}

// isRun reports the app, and any package whose command it runs.
func (t *Tree) isRun(p *pkg) bool {
	return p == t.order[0] || slices.ContainsFunc(t.entries, p.holds)
}

// An Engine is the range of Nodes that a package asks for.
type Engine struct {
	Package, Range string
	Binds          bool // it is the app's, or that of a package whose command the app runs
}

// Engines lists those of the packages that every platform has, so the list is the same on any machine.
func (t *Tree) Engines() (engines []Engine) {
	queue, seen := t.order[:1:1], map[*pkg]bool{t.order[0]: true}
	for i := 0; i < len(queue); i++ {
		p := queue[i]
		if p.Node != "" {
			engines = append(engines, Engine{Package: cmp.Or(p.Name, "the app"), Range: p.Node, Binds: t.isRun(p)})
		}
		for _, e := range p.edges {
			if e.kind == required && e.to != nil && !seen[e.to] {
				queue, seen[e.to] = append(queue, e.to), true
			}
		}
	}
	return engines
}
