package smoke

import (
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/toolbox"
)

// The backend makes an empty wheel, and fails if it can see the venv's pip.
const isolatedBackend = `import importlib.util, zipfile

def build_wheel(folder, *_, **__):
    assert not importlib.util.find_spec("pip")
    with zipfile.ZipFile(folder + "/built-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("built.py", "")
        wheel.writestr("built-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: built\nVersion: 1\n")
        wheel.writestr("built-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("built-1.dist-info/RECORD", "")
    return "built-1-py3-none-any.whl"
`

func TestSmokeCommandHasTheVenvsOwnPip(t *testing.T) {
	toolbox.SkipIfShort(t, "installs pip twice")
	project := toolbox.Tree(t, map[string]string{
		"source/backend.py":     isolatedBackend,
		"source/pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
	})
	req := Request{
		Python: "python3", Dir: project, Check: unchecked, Wheels: []string{newWheel(t, map[string]string{"acme.py": ""})},
		// A run has nothing of the one before. What pip removes is gone, as when a dependency needs a later setuptools.
		Command: `if python -c "import built"; then exit 1; fi
			pip install --quiet --no-index ./source
			python -c "import built; print(built.__file__)"
			pip uninstall --quiet --yes pip
			! python -c "import pip"`,
	}
	usable, unusable := filepath.Join(t.TempDir(), `a "cäche"`), filepath.Join(project, "source/backend.py/cache")
	for _, dir := range []string{usable, usable, unusable} {
		t.Setenv(cache.DirEnv, dir)
		result, err := Run(t.Context(), req)
		if err != nil || !strings.Contains(result.Output, "/.venv/lib/") {
			t.Fatalf("with the cache %s, got %q, %v", dir, result.Output, err)
		}
	}
}

func TestFailedInstallQuotesAPipCommand(t *testing.T) {
	_, err := Run(t.Context(), Request{Python: "python3", Check: unchecked, Wheels: []string{"absent-1-py3-none-any.whl"}})
	if err == nil || !strings.HasPrefix(err.Error(), "`pip install ") {
		t.Errorf("got %v", err)
	}
}
