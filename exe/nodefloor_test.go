package exe

import (
	"testing"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
)

func TestNodeFloor(t *testing.T) {
	unset := nodedist.Source{Version: target.DefaultNode}
	chosen := func(version string) nodedist.Source { return nodedist.Source{Version: version, IsChosen: true} }
	for _, c := range []struct {
		name   string
		node   nodedist.Source
		ranges []string
		want   string
	}{
		{name: "nothing is asked", node: unset, want: "22.0.0"},
		{name: "engines", node: unset, ranges: []string{">=18", "^22.13 || >=24"}, want: "22.13.0"},
		{name: "exe.node", node: chosen("22.20.0"), want: "22.20.0"},
		{name: "exe.node names the default", node: chosen(target.DefaultNode), want: target.DefaultNode},
		{name: "exe.node has no wheel yet", node: chosen("24.999.0"), want: target.NewestNodeWheel},
	} {
		if got := nodeFloor(App{Node: c.node}, payload.Launch{}, c.ranges); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
