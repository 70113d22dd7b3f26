package npm

import (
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
	if installed(p.Root) && !files.Exists(p.Root, InstallMarker, ".gitignore") {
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
	if !p.App.needsPackages() && !p.RootManifest.needsPackages() && len(p.App.DevDependencies)+len(p.RootManifest.DevDependencies) == 0 {
		return nil, nil
	}
	command = slices.Clone(frozenInstalls[p.Manager])
	missing := proc.Require(command[0], "install the dependencies in "+filepath.Base(p.LockFile))
	pinned := strings.HasPrefix(p.RootManifest.PackageManager, command[0]+"@")
	if missing == nil {
		return command, nil
	} else if _, err := exec.LookPath("corepack"); err == nil && pinned {
		return append([]string{"corepack"}, command...), nil
	}
	return nil, missing
}

// Install does the pending install, if there is one, with the node in nodeBinDir.
// Whether install scripts run is left to the project's own settings.
func (p *Project) Install(ctx context.Context, nodeBinDir string) error {
	if command, err := p.PendingInstall(); command == nil {
		return err
	}
	marker, modules := filepath.Join(p.Root, InstallMarker), filepath.Join(p.Root, "node_modules")
	unlock, err := files.Lock(ctx, filepath.Join(marker, "lock"), "another install")
	if err != nil {
		return err
	}
	defer os.Remove(marker)
	defer unlock()
	command, err := p.PendingInstall() // Another build may have done it meanwhile.
	if command == nil {
		return err
	}
	defer progress.Start(ctx, "install dependencies with "+p.Manager.Tool(), 0).End()
	install := proc.Command{Args: command, Dir: p.Root, Env: installEnv(nodeBinDir)}
	if err := p.checkYarn(ctx, install); err != nil {
		return err
	}
	if files.Exists(marker, ".gitignore") {
		if err := discard(modules); err != nil {
			return err
		}
	}
	if err := ignoreInGit(marker); err != nil {
		return err
	}
	if err = runInstall(ctx, install); err != nil {
		if stuck := discard(modules); stuck != nil {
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
	failure.Stderr = ciUsage.ReplaceAllString(failure.Stderr, "")
	causes := outOfSync.FindAllString(failure.Stderr, -1)
	if causes == nil || slices.ContainsFunc(causes, func(cause string) bool { return !strings.HasSuffix(cause, "@ from lock file") }) {
		return err
	}
	install.Args = slices.Concat(install.Args[:at], []string{"install", "--no-save"}, install.Args[at+1:])
	_, err = install.Output(ctx)
	return err
}

func ignoreInGit(dir string) error {
	return files.Write(filepath.Join(dir, ".gitignore"), strings.NewReader("*\n"), 0o644)
}

// discard empties node_modules, and removes it unless it is a link or a mount point.
func discard(modules string) (err error) {
	items, _ := os.ReadDir(modules) // It may not be there.
	for _, item := range items {
		err = errors.Join(err, os.RemoveAll(filepath.Join(modules, item.Name())))
	}
	if info, statErr := os.Lstat(modules); statErr == nil && info.IsDir() {
		os.Remove(modules)
	}
	return err
}

func installEnv(nodeBinDir string) []string {
	// NODE_ENV=production would leave out the tools that build the app.
	env := []string{proc.PathWith(nodeBinDir), "NODE_ENV="}
	// With Node's headers at hand, node-gyp need not download them.
	if prefix := filepath.Dir(nodeBinDir); files.Exists(prefix, "include/node/node.h") && os.Getenv("npm_config_nodedir") == "" {
		env = append(env, "npm_config_nodedir="+prefix)
	}
	return env
}

// checkYarn refuses the wrong generation of Yarn, which would rewrite the lock file.
func (p *Project) checkYarn(ctx context.Context, install proc.Command) error {
	if install.Args[0] != "yarn" {
		return nil
	}
	install.Args = []string{"yarn", "--version"}
	version, err := install.Output(ctx)
	if err != nil {
		return err
	}
	if strings.HasPrefix(version, "1.") != (p.Manager == Yarn) {
		return fmt.Errorf("%s was not written by Yarn %s, the one on PATH; put the project's Yarn on PATH (`corepack enable`), or install the dependencies yourself", p.LockFile, strings.TrimSpace(version))
	}
	return nil
}

// installed reports whether dir's node_modules holds more than tools' caches.
func installed(dir string) bool {
	items, _ := os.ReadDir(filepath.Join(dir, "node_modules"))
	return slices.ContainsFunc(items, func(item os.DirEntry) bool {
		return item.Name()[0] != '.' || slices.Contains([]string{".modules.yaml", ".yarn-state.yml", ".yarn-integrity"}, item.Name())
	})
}

func (m *Manifest) needsPackages() bool { return len(m.Dependencies)+len(m.OptionalDependencies) > 0 }
