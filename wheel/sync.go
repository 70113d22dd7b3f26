package wheel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"nodewheel/exe/target"
	"nodewheel/internal/progress"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/locator"
)

// partialPrefix starts the name of a file that is not yet whole.
const partialPrefix = ".partial-"

// Sync puts executables, their sidecars and the default config into the runtime package for local
// development, and refreshes the node carrier from the host's executable, if that is among them.
// The package is the team's own, or else one that it generates in generatedDir. It returns the
// folder to `pip install -e`, or "" when there is neither an SDK nor a runtime project to serve.
func (s *Set) Sync(ctx context.Context, executables []Executable, generatedDir string) (string, error) {
	r := s.runtime
	if r.own == nil && len(s.sdks) == 0 {
		return "", nil
	}
	defer progress.Start(ctx, "sync the runtime package", 0).End()
	if err := r.checkConfigFile(); err != nil {
		return "", err
	}
	host, err := target.Host()
	if err != nil {
		return "", err
	}
	project, module := generatedDir, filepath.Join(generatedDir, locator.EditableSources, r.settings.Folder())
	if r.own != nil {
		project, module = filepath.Dir(r.own.project.File), r.own.dir
	}
	dir := filepath.Join(module, runtimeFolder)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()

	if r.own == nil {
		if err := s.writeEditableProject(project, host); err != nil {
			return "", err
		}
	}
	if err := r.syncProducts(ctx, dir, executables); err != nil {
		return "", err
	}
	if i := slices.IndexFunc(executables, func(e Executable) bool { return e.Platform == host }); i >= 0 {
		err = refreshCarrier(ctx, executables[i], filepath.Join(dir, carrierFolder))
	}
	return project, err
}

func (s *Set) writeEditableProject(dir string, host target.Platform) error {
	_ = s.readWheels() // local development needs no SDK's wheel, but follows the pin of one that is there
	version, err := s.editableVersion()
	if err != nil {
		return err
	}
	files, err := s.runtime.settings.EditableProject(version, host)
	for i := 0; err == nil && i < len(files); i++ {
		err = writeIfChanged(filepath.Join(dir, files[i].Name), files[i].Data)
	}
	return err
}

func (r *runtimePackage) syncProducts(ctx context.Context, dir string, executables []Executable) error {
	programs := map[string]string{}
	for _, e := range executables {
		found, err := r.programs(e)
		if err != nil {
			return err
		}
		maps.Copy(programs, found)
	}
	earlier, ours, err := syncedNames(dir)
	if err != nil {
		return err
	}
	products := append(slices.Sorted(maps.Keys(r.programNames())), carrierFolder)
	config := r.settings.DefaultConfig
	isProduct, err := r.configIsProduct(ctx, dir, earlier)
	if err != nil {
		return err
	} else if isProduct {
		products = append(products, config)
	}
	for _, name := range earlier {
		if name != ignoreFile && name != config && !slices.Contains(products, name) {
			os.Remove(filepath.Join(dir, name))
		}
	}
	if ours {
		err = writeIfChanged(filepath.Join(dir, ignoreFile), ignoreText(products))
	} else {
		err = checkIgnored(ctx, dir, append(slices.Sorted(maps.Keys(programs)), products[len(r.programNames()):]...))
	}
	if err != nil {
		return err
	}
	for name, source := range programs {
		if err := place(source, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	if !isProduct {
		return nil
	}
	text, err := os.ReadFile(r.defaultConfig)
	if err != nil {
		return err
	}
	return writeIfChanged(filepath.Join(dir, config), text)
}

// place links or copies a program, then renames it: macOS kills a signed binary that is rewritten in place.
func place(source, destination string) error {
	if sameFile(source, destination) {
		return nil
	}
	return replace(destination, func(partial string) error {
		// A link shares its mode, which a CI artifact may have lost.
		if info, err := os.Stat(source); err == nil && info.Mode()&0o100 != 0 && os.Link(source, partial) == nil {
			return nil
		}
		return archive.File{Source: source}.Read(func(content *io.SectionReader) error { return create(partial, content, 0o755) })
	})
}

func writeIfChanged(path string, data []byte) error {
	if held, err := os.ReadFile(path); err == nil && bytes.Equal(held, data) {
		return nil
	}
	return replace(path, func(partial string) error { return create(partial, bytes.NewReader(data), 0o644) })
}

// replace has fill make a file beside path, which then takes its place. The caller holds the package's lock.
func replace(path string, fill func(partial string) error) error {
	partial := filepath.Join(filepath.Dir(path), partialPrefix+filepath.Base(path))
	os.Remove(partial) // a killed build may have left it
	defer os.Remove(partial)
	if err := fill(partial); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return os.Rename(partial, path)
}

func create(path string, content io.Reader, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
