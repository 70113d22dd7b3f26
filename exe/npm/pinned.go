package npm

import (
	"context"
	"crypto"
	_ "crypto/sha1" // Each of these may pin a manager.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"

	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
)

// A Pin is the npm that a project asks for. Which install scripts run depends on npm's version.
type Pin struct {
	Versions string // one version, or a range
	Hash     string // of the tarball, as Corepack writes it: ALGORITHM.HEX; may be ""
}

var pinHashes = map[string]crypto.Hash{
	"sha1": crypto.SHA1, "sha224": crypto.SHA224, "sha256": crypto.SHA256, "sha512": crypto.SHA512,
}

// PinnedNpm reads "packageManager", or else "devEngines". It is the zero Pin if they ask for no npm.
func (p *Project) PinnedNpm() (pin Pin, err error) {
	name, versions := SplitSpec(p.RootManifest.PackageManager)
	if name != "npm" {
		versions = p.RootManifest.DevNpm
	}
	if p.Manager != NPM || versions == "" {
		return Pin{}, nil
	}
	pin.Versions, pin.Hash, _ = strings.Cut(versions, "+")
	algorithm, _, _ := strings.Cut(pin.Hash, ".")
	_, rangeErr := semver.NewConstraint(pin.Versions)
	hasUnknownHash := pin.Hash != "" && pinHashes[algorithm] == 0
	if rangeErr != nil || hasUnknownHash {
		return Pin{}, fmt.Errorf("%s asks for npm %q, which is no version or range; write one such as 12.0.1",
			filepath.Join(p.Root, "package.json"), versions)
	}
	return pin, nil
}

// devNpm finds npm's range in "devEngines", which names one manager or several.
func devNpm(devEngines any) string {
	managers, isList := field(devEngines, "packageManager").([]any)
	if !isList {
		managers = []any{field(devEngines, "packageManager")}
	}
	for _, manager := range managers {
		if text(field(manager, "name")) == "npm" {
			return text(field(manager, "version"))
		}
	}
	return ""
}

// InstallPinnedNpm replaces this machine's npm, unless the project's pin allows it. It returns the version on PATH.
func (p *Project) InstallPinnedNpm(ctx context.Context) (string, error) {
	pin, err := p.PinnedNpm()
	if err != nil {
		return "", err
	}
	// In the project, npm refuses to work unless it is already the one that "devEngines" asks for.
	scratch, err := os.MkdirTemp("", "nodewheel-npm-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	present, err := npmVersion(ctx, scratch)
	// An installed npm cannot be held to a tarball's hash, so a pin with one always installs.
	isAllowed := pin.Hash == "" && !RulesOut(pin.Versions, present)
	if err != nil || pin == (Pin{}) || isAllowed {
		return present, err
	}
	defer progress.Start(ctx, "install npm "+pin.Versions, 0).End()
	source := "npm@" + pin.Versions
	if pin.Hash != "" {
		if source, err = pin.download(ctx, scratch); err != nil {
			return "", err
		}
	}
	install := []string{"npm", "install", "--global", "--ignore-scripts", "--no-audit", "--no-fund", "--", source}
	if _, err := (proc.Command{Args: install, Dir: scratch}).Output(ctx); err != nil {
		return "", fmt.Errorf("install the npm that package.json pins: %w", err)
	}
	present, err = npmVersion(ctx, scratch)
	if err == nil && RulesOut(pin.Versions, present) {
		err = fmt.Errorf("npm %s was installed, but PATH leads to npm %s; put npm's global folder first on PATH",
			pin.Versions, present)
	}
	return present, err
}

// download returns the pinned tarball's path in dir. The project's .npmrc does not apply, as it does not to a global
// install: its registry may need a login that the job has yet to get.
func (pin Pin) download(ctx context.Context, dir string) (string, error) {
	tarballs, err := Pack(ctx, dir, dir, Release{Name: "npm", Version: pin.Versions})
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(tarballs[0])
	if err != nil {
		return "", err
	}
	algorithm, want, _ := strings.Cut(pin.Hash, ".")
	hash := pinHashes[algorithm].New()
	hash.Write(content)
	if hex.EncodeToString(hash.Sum(nil)) != want {
		return "", fmt.Errorf(`the registry's npm %s does not have the hash that "packageManager" pins; `+
			"check the registry, or pin it again with `corepack use npm@%[1]s`", pin.Versions)
	}
	return tarballs[0], nil
}

func npmVersion(ctx context.Context, dir string) (string, error) {
	version, err := proc.Command{Args: []string{"npm", "--version"}, Dir: dir}.Output(ctx)
	return strings.TrimSpace(version), err
}
