package nodedist

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/proc"
	"nodewheel/internal/sys"
)

func pip() []string {
	if _, err := exec.LookPath("pip"); err == nil {
		return []string{"pip"} // The first Python may be one of uv's environments, which have no pip.
	}
	return []string{sys.Python, "-m", "pip"}
}

// listIndex asks pip which versions have a wheel of p's Node.
func listIndex(ctx context.Context, p target.Platform) ([]string, error) {
	out, err := proc.Command{
		Args: append(pip(), "index", "versions", "--no-input", "--only-binary=:all:", "--platform", p.WheelTag, p.NodeWheel),
		Env:  []string{"PIP_REQUIRE_VIRTUALENV=0", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_QUIET=0"},
	}.Output(ctx)
	_, available, _ := strings.Cut(out, "Available versions:")
	available, _, _ = strings.Cut(available, "\n")
	return listedVersion.FindAllString(available, -1), err
}

// fromIndex has pip download the wheel of p's Node, so that the user's index, proxy and credentials apply.
func (s Source) fromIndex(ctx context.Context, p target.Platform, dest string) (string, error) {
	download := proc.Command{
		Args: append(pip(), "download", "--quiet", "--no-input", "--no-deps", "--only-binary=:all:",
			"--platform", p.WheelTag, "--dest", dest, p.NodeWheel+"=="+s.Version),
		// Nothing is installed, and the pin is ours to check.
		Env: []string{"PIP_REQUIRE_VIRTUALENV=0", "PIP_REQUIRE_HASHES=0", "PIP_DISABLE_PIP_VERSION_CHECK=1"},
	}
	// pip says the same of a missing version as of an index that it cannot reach.
	if _, err := download.Output(ctx); err != nil {
		return "", fmt.Errorf("%w\nNode for musl comes from the Python project %s, so it needs pip, and a version "+
			"that the index has, such as %s. Set exe.node to one, or leave the target out", err, p.NodeWheel, p.NodeVersion)
	}
	wheels, err := fs.Glob(os.DirFS(dest), "*.whl")
	if err != nil || len(wheels) != 1 {
		return "", fmt.Errorf("pip left %d wheels of %s, and not one; check its settings", len(wheels), p.NodeWheel)
	}
	return filepath.Join(dest, wheels[0]), nil
}

// unzipWheel writes the wanted files into dir. They keep their paths, by which Node finds its libraries.
func unzipWheel(wheel, dir string, wanted func(string) bool) error {
	reader, err := zip.OpenReader(wheel)
	if err != nil {
		return err
	}
	defer reader.Close()
	for _, member := range reader.File {
		name := member.Name
		if !member.Mode().IsRegular() || !filepath.IsLocal(name) || !wanted(name) {
			continue
		}
		if err := unzipMember(member, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func unzipMember(member *zip.File, to string) error {
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return files.Write(to, io.LimitReader(content, maxDownload), 0o644)
}
