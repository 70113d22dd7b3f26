package cleanenv

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var printEnviron = flag.Bool("print-environ", false, "have the test of variables only print those that it got")

func TestOnlyLocationsReachATest(t *testing.T) {
	if *printEnviron {
		fmt.Println(strings.Join(os.Environ(), "\n"))
		return
	}
	dropped := strings.Fields(`NODEWHEEL_UNPACK_DIR NODEWHEEL_CACHE_DIR NODE_OPTIONS NODE_ENV NODE_PATH npm_config_ignore_scripts
		NPM_CONFIG_OMIT PIP_NO_INDEX UV_PYTHON PYTHONPATH VIRTUAL_ENV GIT_DIR GIT_AUTHOR_NAME TWINE_PASSWORD CI GITHUB_ACTIONS
		CI_JOB_TOKEN SOURCE_DATE_EPOCH NO_COLOR FORCE_COLOR XDG_RUNTIME_DIR LANG LC_ALL TZ GOFLAGS GOOS ANY_OTHER`)
	passed := strings.Fields(`HOME https_proxy SSL_CERT_FILE NODE_EXTRA_CA_CERTS XDG_CACHE_HOME GOPROXY npm_config_registry
		PIP_INDEX_URL PIP_CERT UV_DEFAULT_INDEX`)
	cmd := exec.Command(os.Args[0], "-test.run="+t.Name(), "-print-environ")
	for _, name := range slices.Concat(dropped, passed, []string{"NPM_CONFIG_CACHE", "NO_PROXY"}) {
		cmd.Env = append(cmd.Env, name+"=mine")
	}
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Split(string(out), "\n")
	for _, name := range dropped {
		if slices.Contains(got, name+"=mine") {
			t.Errorf("%s got through", name)
		}
	}
	for _, name := range append(passed, "npm_config_cache") {
		if !slices.Contains(got, name+"=mine") {
			t.Errorf("%s was lost", name)
		}
	}
	if !slices.Contains(got, "NO_PROXY=127.0.0.1,localhost,mine") {
		t.Errorf("loopback would go through a proxy:\n%s", out)
	}
}

func TestEveryPackagesTestsImportThis(t *testing.T) {
	const self = "nodewheel/internal/testkit/cleanenv"
	out, err := exec.Command("go", "list", "-test", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "nodewheel/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	programs := 0
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		name, isTestProgram := strings.CutSuffix(words[0], ".test")
		if !isTestProgram {
			continue
		}
		programs++
		if !slices.Contains(words, self) {
			t.Errorf("the tests of %s see the user's variables; add to one of its test files: import _ %q", name, self)
		}
	}
	if programs < 2 {
		t.Errorf("go list found no other tests:\n%s", out)
	}
}
