package nodedist

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/files"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
)

const licenseFile = "LICENSE"

// maxDownload is many times the size of any Node archive.
const maxDownload = 1 << 30

var errNoBuild = errors.New("no such build is published; choose another exe.node, or leave the target out")

// download unpacks Node for p into dir and returns the hash of its binary.
func (s Source) download(ctx context.Context, c *cache.Cache, p target.Platform, dir string) (_ pin, err error) {
	defer progress.Start(ctx, fmt.Sprintf("fetch Node %s for %s", s.Version, p), 0).End()
	defer func() {
		if err != nil {
			err = fmt.Errorf("get Node %s for %s: %w", s.Version, p, err)
		}
	}()
	host, _ := target.Host()
	if err := s.unpack(ctx, c, p, dir, func(name string) bool {
		isNeededHeader := p == host && isHeader(name, p)
		return name == p.NodeBinary || name == licenseFile || path.Dir(name) == LibrariesDir || isNeededHeader
	}); err != nil {
		return pin{}, err
	}
	// npm's package for Windows lacks Node's licence, and so does the wheel for musl. The text is the same for every platform.
	if !files.Exists(dir, licenseFile) && p != target.LinuxX64 {
		isLicense := func(name string) bool { return name == licenseFile }
		if err := s.unpack(ctx, c, target.LinuxX64, dir, isLicense); err != nil {
			return pin{}, fmt.Errorf("take its licence from %s: %w", target.LinuxX64, err)
		}
	}
	for _, name := range []string{licenseFile, p.NodeBinary} {
		if !files.Exists(dir, name) {
			return pin{}, fmt.Errorf("the archive has no %s", name)
		}
	}
	if err := os.Chmod(filepath.Join(dir, p.NodeBinary), 0o755); err != nil {
		return pin{}, err
	}
	return finish(dir, p)
}

// unpack downloads p's archive, and writes the wanted files into dir.
func (s Source) unpack(
	ctx context.Context, c *cache.Cache, p target.Platform, dir string, wanted func(string) bool,
) error {
	scratch, err := c.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	get := s.fromRegistry
	if p.NodeWheel != "" {
		get = s.fromIndex
	} else if s.Mirror != "" {
		get = s.fromMirror
	}
	archive, err := get(ctx, p, scratch)
	if err != nil {
		return err
	}
	switch filepath.Ext(archive) {
	case ".zip":
		return unzipBinary(archive, filepath.Join(dir, p.NodeBinary))
	case ".whl":
		return unzipWheel(archive, dir, wanted)
	}
	return npm.Extract(ctx, archive, dir, wanted)
}

// unzipBinary takes Node alone from its official archive for Windows. The licence there may have other line ends, and
// an executable's bytes must not depend on where its Node came from.
func unzipBinary(archive, to string) error {
	reader, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer reader.Close()
	binary, err := reader.Open(strings.TrimSuffix(filepath.Base(archive), ".zip") + "/" + filepath.Base(to))
	if err != nil {
		return fmt.Errorf("the archive has no Node: %w", err)
	}
	defer binary.Close()
	return files.Write(to, io.LimitReader(binary, maxDownload), 0o755)
}

// isHeader picks what installs on p need to compile addons.
func isHeader(name string, p target.Platform) bool {
	// On Windows they need node.lib too, which the package lacks. Given no headers, node-gyp downloads both.
	if p.OS == target.Windows {
		return false
	}
	name = strings.TrimPrefix(name, strings.TrimSuffix(p.NodeBinary, "bin/node"))
	// Most of include/ is OpenSSL's for other systems.
	if system, ok := strings.CutPrefix(name, "include/node/openssl/archs/"); ok {
		return strings.HasPrefix(system, p.GOOS) && strings.Contains(system, p.WheelArch)
	}
	return strings.HasPrefix(name, "include/")
}

// npmDir is where npm runs. A workspace keeps its .npmrc in its root.
func (s Source) npmDir() string {
	project, err := npm.FindProject(s.Dir)
	if err != nil {
		return s.Dir
	}
	return project.Root
}

func (s Source) fromRegistry(ctx context.Context, p target.Platform, dest string) (string, error) {
	tarballs, err := npm.Pack(ctx, s.npmDir(), dest, npm.Release{Name: p.NodePackage, Version: s.Version})
	if errors.Is(err, npm.ErrNotPublished) {
		return "", fmt.Errorf("npm finds no %s@%s: %w. `npm view %[1]s versions` lists what the registry has, "+
			"and exe.node-mirror takes Node from its official downloads instead", p.NodePackage, s.Version, errNoBuild)
	} else if err != nil {
		return "", err
	}
	return tarballs[0], nil
}

func (s Source) mirrorURL() (*url.URL, error) {
	base, err := url.Parse(s.Mirror)
	if err != nil || base.Scheme != "https" && base.Scheme != "http" {
		return nil, setting.Errorf("exe.node-mirror", "the mirror must be an http or https URL")
	}
	return base, nil
}

func (s Source) fromMirror(ctx context.Context, p target.Platform, dest string) (string, error) {
	base, err := s.mirrorURL()
	if err != nil {
		return "", err
	}
	base = base.JoinPath("v" + s.Version)
	sumsURL, sumsFile := base.JoinPath("SHASUMS256.txt"), filepath.Join(dest, "sums")
	if err := save(ctx, sumsURL, sumsFile); err != nil {
		return "", err
	}
	sums, err := os.ReadFile(sumsFile)
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("node-v%s-%s", s.Version, p.NodeArchive)
	for line := range strings.Lines(string(sums)) {
		fields := strings.Fields(line)
		if len(fields) != 2 || fields[1] != name {
			continue
		}
		tarball := filepath.Join(dest, name)
		if err := save(ctx, base.JoinPath(name), tarball); err != nil {
			return "", err
		}
		got, err := files.Hash(tarball)
		if err == nil && !strings.EqualFold(got, fields[0]) {
			err = fmt.Errorf("%s has SHA-256 %s, but %s says %s; the mirror is damaged, so use another",
				name, got, sumsURL.Redacted(), fields[0])
		}
		return tarball, err
	}
	return "", fmt.Errorf("%s does not list %s: %w", sumsURL.Redacted(), name, errNoBuild)
}

func save(ctx context.Context, from *url.URL, name string) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	client := retryablehttp.NewClient()
	client.Logger, client.RetryMax, client.RetryWaitMin = nil, 3, 200*time.Millisecond
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, from.String(), nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return fmt.Errorf("%s is not found: %w", from.Redacted(), errNoBuild)
	} else if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", from.Redacted(), response.Status)
	}
	return files.Write(name, io.LimitReader(response.Body, maxDownload), 0o644)
}
