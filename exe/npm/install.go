package npm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
)

// InstallMarker is a folder in the project's root that holds the lock of our install, and a .gitignore until the
// install has finished. It cannot be inside node_modules, which `npm ci` empties.
const InstallMarker = ".nodewheel-installing"

// frozenInstalls never change the lock file. They include development dependencies, which app.build needs.
var frozenInstalls = map[Manager][]string{
	NPM:   {"npm", "ci", "--include=dev", "--no-audit", "--no-fund"},
	PNPM:  {"pnpm", "install", "--frozen-lockfile"},
	Yarn:  {"yarn", "install", "--frozen-lockfile", "--production=false", "--non-interactive"},
	Berry: {"yarn", "install", "--immutable"},
}

// InstallHint is the command that a user types to install exactly what the lock file says.
func (p *Project) InstallHint() string {
	switch {
	case p.LockFile == "":
		return p.Manager.Tool() + " install"
	case p.Manager == NPM:
		return "npm ci"
	}
	return strings.Join(frozenInstalls[p.Manager][:3], " ")
}

// PendingInstall returns the command that Install would run, or nil when none is needed.
func (p *Project) PendingInstall() (command []string, err error) {
	isUnfinished := files.Exists(p.Root, InstallMarker, ".gitignore")
	if installed(p.Root) && !isUnfinished {
		return nil, p.RefusePnP()
	}
	return p.FreshInstall()
}

// FreshInstall returns the command that a copy of the project without node_modules needs, or nil if it needs none.
func (p *Project) FreshInstall() (command []string, err error) {
	if err := p.RefusePnP(); err != nil {
		return nil, err
	}
	if p.LockFile == "" {
		if !p.App.needsPackages() {
			return nil, nil
		}
		return nil, fmt.Errorf("%s has dependencies but no lock file to install them from; "+
			"run `%s` there, and commit the lock file that it writes", p.Root, p.InstallHint())
	}
	if !p.needsInstall() {
		return nil, nil
	}
	command = slices.Concat(frozenInstalls[p.Manager], p.releaseFlags())
	if p.needsCorepack() {
		return append([]string{"corepack"}, command...), nil
	}
	purpose := "install the dependencies in " + filepath.Base(p.LockFile)
	if p.Manager == NPM {
		err = Require(purpose)
	} else {
		err = proc.Require(command[0], purpose)
	}
	if err != nil {
		return nil, err
	}
	return command, nil
}

func (p *Project) needsInstall() bool {
	needsTools := len(p.App.DevDependencies)+len(p.RootManifest.DevDependencies) > 0
	return p.LockFile != "" && (p.App.needsPackages() || p.RootManifest.needsPackages() || needsTools)
}

// ScriptEnv is the environment for the install and for the project's scripts. tools come from WithTools.
func (p *Project) ScriptEnv(tools string) []string {
	env := []string{proc.PathWith(tools)}
	if p.committed != nil {
		env = append(env, "NODE_PATH=") // It would supply packages that no lock file has.
	}
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if p.overridden(name) {
			env = append(env, name+"=")
		}
	}
	return env
}

// needsCorepack reports whether the manager that "packageManager" pins can be had only through corepack.
func (p *Project) needsCorepack() bool {
	onPath := func(tool string) bool { _, err := exec.LookPath(tool); return err == nil }
	tool := p.Manager.Tool()
	return strings.HasPrefix(p.RootManifest.PackageManager, tool+"@") && !onPath(tool) && onPath("corepack")
}

// WithTools calls run with the folders that a script of the project's needs in front of PATH: nodeBinDir, and if the
// manager comes through corepack, one that has it as a command. Scripts call their manager by name.
func (p *Project) WithTools(ctx context.Context, nodeBinDir string, run func(dirs string) error) error {
	if !p.needsCorepack() {
		return run(nodeBinDir)
	}
	shims, err := os.MkdirTemp("", "nodewheel-corepack-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(shims)
	args := []string{"corepack", "enable", "--install-directory", shims, p.Manager.Tool()}
	enable := proc.Command{Args: args, Dir: p.Root, Env: []string{proc.PathWith(nodeBinDir)}}
	if _, err := enable.Output(ctx); err != nil {
		return err
	}
	return run(nodeBinDir + string(filepath.ListSeparator) + shims)
}

// Install does the pending install, if there is one, with the node in nodeBinDir.
// Whether install scripts run is left to the project's own settings.
func (p *Project) Install(ctx context.Context, nodeBinDir string) error {
	command, err := p.PendingInstall()
	if command == nil {
		return err
	}
	marker := filepath.Join(p.Root, InstallMarker)
	unlock, err := files.Lock(ctx, filepath.Join(marker, "lock"), "another install")
	if err != nil {
		return err
	}
	defer os.Remove(marker)
	defer unlock()
	command, err = p.PendingInstall() // Another build may have done it meanwhile.
	if command == nil {
		return err
	}
	defer progress.Start(ctx, "install dependencies with "+p.Manager.Tool(), 0).End()
	return p.WithTools(ctx, nodeBinDir, func(tools string) error {
		install := proc.Command{Args: command, Dir: p.Root, Env: p.installEnv(nodeBinDir, tools), Logged: true}
		if err := cmp.Or(p.checkYarn(ctx, install), p.checkNPM(ctx)); err != nil {
			return err
		}
		return p.replaceModules(ctx, install)
	})
}

// replaceModules leaves node_modules whole or absent. After a crash, the marker tells the next build so.
func (p *Project) replaceModules(ctx context.Context, install proc.Command) (err error) {
	marker, modules := filepath.Join(p.Root, InstallMarker), filepath.Join(p.Root, "node_modules")
	if files.Exists(marker, ".gitignore") {
		if err := discard(modules); err != nil {
			return err
		}
	}
	if err := ignoreInGit(marker); err != nil {
		return err
	}
	if err = runInstall(ctx, install); err != nil {
		stuck := discard(modules)
		if stuck != nil {
			return errors.Join(err, stuck)
		}
	}
	// The project may not ignore node_modules, and our install must not make its tree dirty.
	for _, dir := range []string{p.Root, p.AppDir} {
		if err == nil && files.Exists(dir, "node_modules") {
			err = ignoreInGit(filepath.Join(dir, "node_modules"))
		}
	}
	return errors.Join(err, os.Remove(filepath.Join(marker, ".gitignore")))
}

var (
	outOfSync = regexp.MustCompile(`(?m)^npm \S+ (Missing|Invalid): .*$`)
	ciUsage   = regexp.MustCompile(`(?s)npm \S+ Clean install a project.*`)
)

// runInstall makes up for two habits of `npm ci`. It refuses a lock that npm itself wrote without an
// optional package that the registry lacks, and it buries the cause of any refusal under its usage.
func runInstall(ctx context.Context, install proc.Command) error {
	_, err := install.Output(ctx)
	var failure *proc.Error
	at := slices.Index(install.Args, "ci")
	if at < 0 || !errors.As(err, &failure) {
		return err
	}
	failure.Stdout = ciUsage.ReplaceAllString(failure.Stdout, "")
	causes := outOfSync.FindAllString(failure.Stdout, -1)
	hasVersion := func(cause string) bool { return !strings.HasSuffix(cause, "@ from lock file") }
	if causes == nil || slices.ContainsFunc(causes, hasVersion) {
		return err
	}
	os.Remove(failure.Log)
	install.Args = slices.Concat(install.Args[:at], []string{"install", "--no-save"}, install.Args[at+1:])
	_, err = install.Output(ctx)
	return err
}

// ignoreInGit makes a folder ignore itself, which needs no change to a file of the user's.
func ignoreInGit(dir string) error {
	return files.Write(filepath.Join(dir, ".gitignore"), strings.NewReader("*\n"), 0o644)
}

// discard empties node_modules, and removes it unless it is a link or a mount point.
func discard(modules string) (err error) {
	items, _ := os.ReadDir(modules) // It may not be there.
	for _, item := range items {
		err = errors.Join(err, os.RemoveAll(filepath.Join(modules, item.Name())))
	}
	info, statErr := os.Lstat(modules)
	if statErr == nil && info.IsDir() {
		os.Remove(modules)
	}
	return err
}

func (p *Project) installEnv(nodeBinDir, tools string) []string {
	// NODE_ENV=production would leave out the tools that build the app.
	env := append(p.ScriptEnv(tools), "NODE_ENV=")
	// With Node's headers at hand, node-gyp need not download them.
	prefix := filepath.Dir(nodeBinDir)
	if files.Exists(prefix, "include/node/node.h") && os.Getenv("npm_config_nodedir") == "" {
		env = append(env, "npm_config_nodedir="+prefix)
	}
	return env
}

// checkNPM refuses an npm that would install the project without its patches, and say nothing.
func (p *Project) checkNPM(ctx context.Context) error {
	if p.Manager != NPM || len(p.RootManifest.Patches) == 0 {
		return nil
	}
	major, err := npmMajor(ctx, p.Root)
	if err == nil && major < 12 {
		return fmt.Errorf(`%s has "patchedDependencies", which npm %d would not apply; put npm 12 or later on PATH `+
			"(`npm install --global npm@12`)", filepath.Join(p.Root, "package.json"), major)
	}
	return err
}

// installed reports whether dir's node_modules holds more than tools' caches.
func installed(dir string) bool {
	records := []string{".modules.yaml", ".yarn-state.yml", ".yarn-integrity"}
	items, _ := os.ReadDir(filepath.Join(dir, "node_modules"))
	return slices.ContainsFunc(items, func(item os.DirEntry) bool {
		return item.Name()[0] != '.' || slices.Contains(records, item.Name())
	})
}

func (m *Manifest) needsPackages() bool { return len(m.Dependencies)+len(m.OptionalDependencies) > 0 }
