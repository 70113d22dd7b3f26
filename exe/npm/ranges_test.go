package npm_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/exe/npm"
	"nodewheel/internal/testkit/toolbox"
)

// The library reads ranges as npm's own does, in the spellings that "engines" has in published packages.
func TestRangesAgreeWithNPM(t *testing.T) {
	ranges := strings.Split(`*;;x;24;24.x;24.*;v24;=24.18.1;^24;^22.12 || >=24.19;~24.18;~24;~> 24.1;>= 18;>=v18.0.0;>24;>24.18;<=24;<24;<=24.18;`+
		`>=18 <24;>= 18.0.0 < 25.0.0;18 - 24;18.0.0 - 24.17;^20.19.0||^22.0.0;20 || 22 ||;>=0.10.x;>=24.0.0-0;^0;^24.x.x;lts;>=18.*;>= 26;22.x || 26.x`, ";")
	versions := []string{"22.12.0", "24.0.0", "24.18.1", "25.9.0"}
	program, err := exec.LookPath("npm")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		t.Fatal(err)
	}
	input, _ := json.Marshal([][]string{ranges, versions})
	out := toolbox.Run(t, filepath.Dir(program), "node", "-p", `const s = require("semver"), [rs, vs] = JSON.parse(process.argv[1]);
		JSON.stringify(rs.map(r => vs.map(v => s.validRange(r) !== null && !s.satisfies(v, r))))`, string(input))
	var want [][]bool
	if err := json.Unmarshal([]byte(out), &want); err != nil {
		t.Fatal(err)
	}
	for i, r := range ranges {
		for j, v := range versions {
			if got := npm.RulesOut(r, v); got != want[i][j] {
				t.Errorf("%q rules out %s: %v", r, v, got)
			}
		}
	}
}
