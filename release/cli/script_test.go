package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/registry"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/release/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"nodewheel": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

// TestScripts runs testdata/*.txtar. Beyond the usual, a script has $HOST (such as linux-x64),
// $ROOT (this repository), the Python tools on PATH, and the commands below.
// It says "[short] skip" before it first needs Node's download or those tools; what comes earlier must still pass.
func TestScripts(t *testing.T) {
	t.Parallel()
	host, err := target.Host()
	if err != nil {
		t.Fatal(err)
	}
	variables := append(os.Environ(), "HOST="+host.String(), "ROOT="+toolbox.Root())
	var tools string
	if testing.Short() {
		// A script that lacks its [short] line then fails, even where a full run has left Node in the cache.
		variables = append(variables, cache.DirEnv+"="+t.TempDir(), "npm_config_registry="+registry.New(t).URL)
	} else {
		tools = ":" + filepath.Dir(toolbox.Python(t, "python"))
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			for _, pair := range variables {
				name, value, _ := strings.Cut(pair, "=")
				isTheScriptsOwn := name == "PATH" || name == "TMPDIR"
				if !isTheScriptsOwn {
					env.Setenv(name, value)
				}
			}
			env.Setenv("PATH", env.Getenv("PATH")+tools)
			env.Setenv("NODEWHEEL_UNPACK_DIR", filepath.Join(env.WorkDir, ".tmp", "unpacked"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// status N ARG...: runs nodewheel, which must exit with N.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				got := 0
				if exit, ok := ts.Exec("nodewheel", args[1:]...).(interface{ ExitCode() int }); ok {
					got = exit.ExitCode()
				}
				if strconv.Itoa(got) != args[0] {
					ts.Fatalf("exit status %d", got)
				}
			},
			// certificate: sets the variables of toolbox.Signers.
			"certificate": func(ts *testscript.TestScript, _ bool, _ []string) {
				for _, pair := range toolbox.Signers(t) {
					name, value, _ := strings.Cut(pair, "=")
					ts.Setenv(name, value)
				}
			},
			// fakebin PLATFORM FILE [SYMBOL]: writes the headers of a native program, or of an addon that exports SYMBOL.
			"fakebin": func(ts *testscript.TestScript, _ bool, args []string) {
				p, err := target.ParsePlatform(args[0])
				ts.Check(err)
				binary := fakebin.Program(p)
				if len(args) > 2 {
					binary = fakebin.Addon(p, args[2])
				}
				ts.Check(toolbox.WriteFiles(ts.MkAbs("."), map[string][]byte{args[1]: binary}))
			},
			// holds DIR PATTERN...: the folder's names, sorted, match the patterns one for one.
			"holds": func(ts *testscript.TestScript, _ bool, args []string) {
				items, err := os.ReadDir(ts.MkAbs(args[0]))
				ts.Check(err)
				var names []string
				for _, item := range items {
					names = append(names, item.Name())
				}
				if !regexp.MustCompile("^" + strings.Join(args[1:], "\n") + "$").MatchString(strings.Join(names, "\n")) {
					ts.Fatalf("%s holds %q", args[0], names)
				}
			},
		},
	})
}
