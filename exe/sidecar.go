package exe

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/native"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/setting"
	"nodewheel/internal/shebang"
)

// A Sidecar is a file or folder beside the executable, named as it is plus a suffix.
type Sidecar struct {
	Suffix string
	From   string   // relative to the app's folder; {os}, {arch} and {libc} stand for npm's names of the target's
	Only   []string // operating systems or platforms; none means all
}

// IsFor reports whether a platform's executable has the sidecar.
func (s Sidecar) IsFor(p target.Platform) bool {
	return len(s.Only) == 0 || slices.Contains(s.Only, p.OS) || slices.Contains(s.Only, p.String())
}

// SuffixOn is the suffix on a platform. On Windows, that of a program gains .exe. The name is needed before the build,
// so a sidecar counts as a program if neither Suffix nor From has an extension, and From does not end in a slash.
func (s Sidecar) SuffixOn(p target.Platform) string {
	from := strings.TrimSuffix(s.From, p.ExeSuffix)
	if path.Ext(s.Suffix) == "" && path.Ext(from) == "" && !strings.HasSuffix(from, "/") {
		return s.Suffix + p.ExeSuffix
	}
	return s.Suffix
}

// fromOn fills in From. Only Linux has a {libc}, so elsewhere it goes, with the separator before it.
func (s Sidecar) fromOn(p target.Platform) string {
	from := s.From
	if p.Libc == "" {
		from = libcMark.ReplaceAllString(from, "")
	}
	return strings.NewReplacer("{os}", p.NpmOS, "{arch}", p.Arch, "{libc}", p.Libc).Replace(from)
}

// OnAnyPlatform turns a sidecar's From into a pattern that matches every platform's file.
func OnAnyPlatform(from string) string {
	from = libcMark.ReplaceAllString(from, "{,${1}"+target.Glibc+",${1}"+target.Musl+"}")
	return strings.NewReplacer("{os}", "*", "{arch}", "*").Replace(from)
}

var libcMark = regexp.MustCompile(`([-_.]?)\{libc\}`)

// checkSidecarNames refuses a suffix such as -musl, which makes one platform's file take the name of another's.
func checkSidecarNames(app App, platforms []target.Platform) error {
	owners := map[string]target.Platform{}
	for _, p := range platforms {
		names := []string{p.FileName(app.Name)}
		for _, s := range app.Sidecars {
			if s.IsFor(p) {
				names = append(names, p.SidecarName(names[0], s.SuffixOn(p)))
			}
		}
		for _, name := range names {
			owner, isTaken := owners[name]
			if isTaken && owner != p {
				return setting.Errorf("exe.sidecar", "%s and %s would both have a file named %s; choose another suffix",
					owner, p, name)
			}
			owners[name] = p
		}
	}
	return nil
}

// dependsOnPlatform reports a sidecar whose name or source is not the same on every platform.
func (s Sidecar) dependsOnPlatform() bool {
	return len(s.Only) > 0 || strings.Contains(s.From, "{") || s.SuffixOn(target.WindowsX64) != s.Suffix
}

func (b *builder) writeSidecars(app *closure.Closure, f form, executable string) (map[string]string, error) {
	written, p := map[string]string{}, f.Platform
	for i, s := range b.App.Sidecars {
		if !s.IsFor(p) {
			continue
		}
		suffix, from := s.SuffixOn(p), s.fromOn(p)
		written[suffix] = p.SidecarName(executable, suffix)
		remedy := "correct the path, or list the platforms that have it in `only`"
		if suffix != s.Suffix {
			from = strings.TrimSuffix(from, p.ExeSuffix) + p.ExeSuffix
			remedy += ". If it is no program, give the suffix an extension, or end a folder's path with /"
		}
		err := b.writeSidecar(app, path.Clean(from), written[suffix], p)
		if errors.Is(err, errForeign) && f.isPure() {
			return nil, unfitError{fmt.Errorf("the sidecar %s holds a native file", s.Suffix)}
		}
		if err != nil {
			return nil, setting.Errorf(fmt.Sprintf("exe.sidecar[%d].from", i+1), "for %s: %w; %s", f, err, remedy)
		}
	}
	return written, nil
}

func (b *builder) writeSidecar(app *closure.Closure, from, destination string, p target.Platform) error {
	// The app's own files come first: they hold the target's packages, which the host's tree lacks.
	inPackage := pathInPackage(app, from)
	single := cmp.Or(findFile(app, path.Join(app.AppDir, from)), findFile(app, inPackage))
	if single != nil {
		return copySidecar(single.Source, destination, p)
	}
	sources := map[string]string{} // by their paths in the sidecar
	for _, f := range app.Files {
		name, inside := strings.CutPrefix(f.Path, inPackage+"/")
		if !inside {
			continue
		}
		file := findFile(app, f.Path)
		if file != nil {
			sources[name] = file.Source
		}
	}
	if len(sources) == 0 {
		if err := listOnDisk(filepath.Join(b.App.Dir, from), sources); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if err := copySidecar(sources[name], filepath.Join(destination, name), p); err != nil {
			return err
		}
	}
	return nil
}

// listOnDisk adds a file as ".", or the files below a folder.
func listOnDisk(top string, sources map[string]string) error {
	info, err := os.Stat(top)
	if err != nil || !info.IsDir() {
		sources["."] = top
		return err
	}
	err = fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != ".DS_Store" {
			sources[name] = filepath.Join(top, name)
		}
		return err
	})
	if err == nil && len(sources) == 0 {
		return fmt.Errorf("%s holds no file", top)
	}
	return err
}

// pathInPackage finds node_modules/NAME/REST wherever the package manager put the one package of that name.
// It returns "" if there is none, or if there are several and from is the path of none.
func pathInPackage(app *closure.Closure, from string) (found string) {
	direct := path.Join(app.AppDir, from)
	count := 0
	for _, pkg := range app.Packages {
		_, rest, isNamed := strings.Cut(from+"/", "node_modules/"+pkg.Name+"/")
		if !isNamed {
			continue
		}
		found = path.Join(pkg.Path, rest)
		if found == direct {
			return found
		}
		count++
	}
	if count > 1 {
		return ""
	}
	return found
}

var errForeign = errors.New("which is for another platform")

func copySidecar(source, destination string, p target.Platform) error {
	// A wheel holds no links, and opening a named pipe would wait for ever.
	info, err := os.Stat(source)
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is neither a file nor a link to one", source)
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err = in.Stat()
	if err != nil {
		return err
	}
	binary, err := native.Read(in, info.Size())
	if err != nil {
		return err
	}
	if binary != nil && !binary.RunsOn(p) {
		return fmt.Errorf("%s is a %s, %w", source, binary.DescribeFor(p.Libc), errForeign)
	}
	needsSignature := binary != nil && binary.Kind != native.Object && p == target.MacOSARM64
	if needsSignature {
		if err := native.VerifySignature(in, info.Size(), p.Arch); err != nil {
			return fmt.Errorf("macOS will not run %s: %w; sign it with `codesign --force --sign -`", source, err)
		}
	}
	line, err := shebang.Read(source)
	if err != nil {
		return err
	}
	mode := os.FileMode(0o644)
	if binary != nil || line.IsScript() {
		mode = 0o755
	}
	return files.Copy(source, destination, mode)
}
