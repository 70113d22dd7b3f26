package toolbox

import (
	"path/filepath"
	"slices"
)

// CrossFlags are those with which nodewheel's own wheels are compiled. With them, Go compiles a package only
// once for another system.
var CrossFlags = []string{"-trimpath", "-gcflags=all=-dwarf=false"}

// Linters returns the commands that lint all code and type-check the source, to run in Root.
func Linters(fix bool) ([][]string, error) {
	python, err := PythonBin()
	if err != nil {
		return nil, err
	}
	node, err := NodeModules()
	if err != nil {
		return nil, err
	}
	golangci, err := GoTool("golangci-lint", "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0")
	if err != nil {
		return nil, err
	}
	lintGo, lintPython := []string{golangci, "run"}, []string{filepath.Join(python, "ruff"), "check"}
	if fix {
		lintGo, lintPython = append(lintGo, "--fix"), append(lintPython, "--fix")
	}
	vetFor := func(platform ...string) []string {
		vet := []string{"CGO_ENABLED=0", "go", "vet", "-tags=mage"}
		return slices.Concat([]string{"env"}, platform, vet, CrossFlags, []string{"./..."})
	}
	return [][]string{
		{"go", "vet", "./..."},
		vetFor("GOOS=darwin", "GOARCH=arm64"),
		vetFor("GOOS=windows", "GOARCH=amd64"),
		lintGo,
		append(lintPython, "."),
		{filepath.Join(python, "mypy"), "--strict", "wheel/locator/python", "wheel/develop", "wheel/backend"},
		{filepath.Join(python, "mypy"), "--strict", "testdata/agent/python/sdk/src"},
		{filepath.Join(node, ".bin", "tsc"), "--project", "testdata/agent"},
		{filepath.Join(node, ".bin", "tsc"), "--project", "exe/scripts"},
	}, nil
}
