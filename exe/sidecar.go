package exe

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/native"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/setting"
)

// A Sidecar is a file beside the executable, named as it is plus a suffix.
type Sidecar struct {
	Suffix string
	From   string   // relative to the app's folder; {os} and {arch} stand for npm's names of the target's
	Only   []string // operating systems or platforms; none means all
}

// IsFor reports whether a platform's executable has the sidecar.
func (s Sidecar) IsFor(p target.Platform) bool {
	return len(s.Only) == 0 || slices.Contains(s.Only, p.OS) || slices.Contains(s.Only, p.String())
}

func (b *builder) writeSidecars(app *closure.Closure, p target.Platform, executable string) (map[string]string, error) {
	written := map[string]string{}
	for i, s := range b.App.Sidecars {
		if !s.IsFor(p) {
			continue
		}
		from := strings.NewReplacer("{os}", p.NpmOS, "{arch}", p.Arch).Replace(s.From)
		source := filepath.Join(b.App.Dir, from)
		// The app's own files come first: they hold the target's packages, which the host's tree lacks.
		if file := findFile(app, path.Join(app.AppDir, from)); file != nil {
			source = file.Source
		} else if file := findInPackage(app, from); file != nil {
			source = file.Source
		}
		written[s.Suffix] = executable + s.Suffix
		if err := copySidecar(source, written[s.Suffix], p); err != nil {
			return nil, setting.Errorf(fmt.Sprintf("exe.sidecar[%d].from", i+1),
				"for %s: %w; correct the path, or list the platforms that have it in `only`", p, err)
		}
	}
	return written, nil
}

// findInPackage finds node_modules/NAME/FILE wherever the package manager put the one package of that name.
func findInPackage(app *closure.Closure, from string) (found *closure.File) {
	for _, pkg := range app.Packages {
		if _, inside, ok := strings.Cut(from, "node_modules/"+pkg.Name+"/"); ok {
			if found != nil {
				return nil
			}
			found = findFile(app, path.Join(pkg.Path, inside))
		}
	}
	return found
}

func copySidecar(source, destination string, p target.Platform) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	binary, err := native.Read(in, info.Size())
	if err != nil {
		return err
	}
	if binary != nil && !binary.RunsOn(p) {
		return fmt.Errorf("%s is a %s", source, binary.Describe())
	}
	head, err := readHead(source)
	if err != nil {
		return err
	}
	mode := os.FileMode(0o644)
	if binary != nil || strings.HasPrefix(string(head), "#!") {
		mode = 0o755
	}
	return files.Copy(source, destination, mode)
}
