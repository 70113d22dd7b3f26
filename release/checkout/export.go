package checkout

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/progress"
)

// export makes dest a real checkout of one commit of the repository at root, with its history and
// tags, since build scripts ask git for them. It borrows root's objects, so it is quick and needs no
// network, and it changes nothing there. Every LFS file is whole, and so is every submodule
// that is not Skippable, or export fails.
func export(ctx context.Context, root, commit, dest string) error {
	if err := borrowRepository(ctx, root, dest); err != nil {
		return err
	}
	if _, err := git.Run(ctx, dest, "checkout", "--quiet", "--detach", commit); err != nil {
		return fmt.Errorf("commit %.8s of %s cannot be checked out: %w", commit, root, err)
	}
	if err := refuseLFSPointers(ctx, root, dest); err != nil {
		return err
	}
	return exportSubmodules(ctx, root, dest)
}

// exportSettings make a checkout hold the commit's own bytes, whatever the user has set, and run none of their hooks.
var exportSettings = [][2]string{
	{"core.autocrlf", "false"}, {"core.eol", "lf"}, {"core.symlinks", "true"}, {"core.attributesFile", ""},
	{"core.bare", "false"}, {"core.sparseCheckout", "false"}, {"core.fsmonitor", "false"}, {"core.longpaths", "true"},
	{"core.hooksPath", ".git/no-hooks"}, {"submodule.recurse", "false"},
}

// borrowRepository does what `git clone --shared` would, but also for a shallow or partial clone,
// and for one that another user owns, as in CI's containers.
func borrowRepository(ctx context.Context, root, dest string) error {
	about, err := git.Run(ctx, root, "rev-parse", "--show-object-format", "--git-common-dir")
	if err != nil {
		return err
	}
	hash, common, _ := strings.Cut(about, "\n")
	if !filepath.IsAbs(common) {
		common = filepath.Join(root, common)
	}
	tags, err := git.Run(ctx, root, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	if err != nil {
		return err
	}
	// Refs are kept in files, so that one file can bring all the tags.
	if _, err := git.Run(ctx, root, "-c", "init.defaultRefFormat=files",
		"init", "--quiet", "--template=", "--object-format="+hash, dest); err != nil {
		return err
	}
	texts := map[string]string{
		"objects/info/alternates": filepath.ToSlash(filepath.Join(common, "objects")),
		"packed-refs":             tags,
	}
	for _, name := range []string{"shallow", "info/exclude"} {
		text, _ := os.ReadFile(filepath.Join(common, name)) // Most repositories have neither.
		texts[name] = strings.TrimSpace(string(text))
	}
	for name, text := range texts {
		if text == "" {
			continue
		}
		if err := files.Write(filepath.Join(dest, ".git", name), strings.NewReader(text+"\n"), 0o644); err != nil {
			return err
		}
	}
	// The repository's own settings bring its remotes, credentials and LFS. Ours come later, and so win.
	borrowed := [][2]string{
		{"include.path", filepath.Join(common, "config")},
		{"lfs.storage", filepath.Join(common, "lfs")},
	}
	filters, err := filtersOff(ctx, root)
	if err != nil {
		return err
	}
	var config strings.Builder
	for _, pair := range slices.Concat(borrowed, exportSettings, filters) {
		dot := strings.LastIndex(pair[0], ".")
		section, key := pair[0][:dot], pair[0][dot+1:]
		if name, subsection, found := strings.Cut(section, "."); found {
			section = name + ` "` + configEscapes.Replace(subsection) + `"`
		}
		fmt.Fprintf(&config, "[%s]\n\t%s = \"%s\"\n", section, key, configEscapes.Replace(pair[1]))
	}
	file := filepath.Join(dest, ".git", "config")
	initial, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(initial, config.String()...), 0o600)
}

var configEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// lfsPointer starts the stand-in that git checks out where git-lfs is absent or told to skip.
const lfsPointer = "version https://git-lfs.github.com/spec/"

func refuseLFSPointers(ctx context.Context, root, dest string) error {
	names, err := git.List(ctx, dest, "ls-files", "-z", "--", ":(attr:filter=lfs)")
	if err != nil {
		return err
	}
	var pointers []string
	for _, name := range names {
		if startsWith(filepath.Join(dest, name), lfsPointer) {
			pointers = append(pointers, name)
		}
	}
	if len(pointers) == 0 {
		return nil
	}
	return fmt.Errorf("a checkout of %s has only Git LFS pointers for these files; install git-lfs, "+
		"run `git lfs install` and `git lfs pull` there, and leave GIT_LFS_SKIP_SMUDGE unset:%s",
		root, progress.List(pointers))
}

func startsWith(path, prefix string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, int64(len(prefix))))
	return bytes.Equal(head, []byte(prefix))
}

// exportSubmodules takes each from the user's own copy, so that we never fetch with their credentials.
func exportSubmodules(ctx context.Context, root, dest string) error {
	entries, err := git.List(ctx, dest, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	skippable, err := Skippable(ctx, dest)
	if err != nil {
		return err
	}
	var missing []string
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t") // MODE OBJECT STAGE, and the path
		commit, isSubmodule := strings.CutPrefix(about, "160000 ")
		if !isSubmodule {
			continue
		}
		commit, _, _ = strings.Cut(commit, " ")
		own := filepath.Join(root, path)
		switch {
		case hasCommit(ctx, own, commit):
			if err := export(ctx, own, commit, filepath.Join(dest, path)); err != nil {
				return err
			}
		case files.Exists(own, ".git") || !slices.Contains(skippable, path):
			missing = append(missing, path)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	// Without --checkout, git passes over a submodule that is set to `update = none`.
	return fmt.Errorf("these submodules of %s are not checked out; "+
		"run `git submodule update --checkout --init --recursive` there:%s", root, progress.List(missing))
}

func hasCommit(ctx context.Context, dir, commit string) bool {
	if !files.Exists(dir, ".git") {
		return false
	}
	_, err := git.Run(ctx, dir, "cat-file", "-e", commit+"^{commit}")
	return err == nil
}
