package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"nodewheel/exe/payload"
	"nodewheel/internal/sys"
)

// start replaces this process with the app. It returns only on failure.
func (t *tree) start(executable string) error {
	launch := t.payload.Launch
	command, argv0 := choose(launch.Commands, executable)
	program := filepath.Join(t.dir, launch.Node.Path)
	if _, err := os.Executable(); err != nil {
		argv0 = program // Without /proc, Node takes argv[0] for process.execPath.
	}
	args := t.fillFlags(slices.Concat([]string{argv0}, launch.NodeFlags, command.NodeFlags))
	args = append(args, filepath.Join(t.dir, cmp.Or(command.Alias, command.Path)))
	if command.Direct {
		program = args[len(args)-1]
		args = []string{program}
	}
	if err := t.lock.KeepAcrossExec(); err != nil {
		return err
	}
	err := sys.Exec(program, args, t.environment())
	switch {
	case errors.Is(err, fs.ErrPermission):
		return refusal{fmt.Errorf("cannot start %s: %w", program, err)}
	case errors.Is(err, fs.ErrNotExist):
		// The file was just seen, so it is its interpreter that is absent.
		return fmt.Errorf("cannot start %s: this system lacks its loader or interpreter "+
			"(on Linux it needs glibc; musl, as on Alpine, will not do)", program)
	}
	return fmt.Errorf("cannot start %s: %w", program, err)
}

// choose picks the command that argv[0] names, or else the first. It also returns a path that
// starts that command again.
func choose(commands []payload.Command, executable string) (payload.Command, string) {
	called := os.Args[0]
	name := filepath.Base(called)
	for _, c := range commands[1:] {
		if !sameName(c.Name, name) && !sameName(c.Name+sys.ExeSuffix, name) {
			continue
		}
		if absolute, err := filepath.Abs(called); err == nil && called != name {
			return c, absolute
		}
		return c, called
	}
	return commands[0], executable
}

// sameName compares the names of commands or variables as the system does.
func sameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

// fillFlags puts the tree's path in place of payload.RootMark.
func (t *tree) fillFlags(args []string) []string {
	// Node reads these flags' values as URLs, in which a drive letter or a # means something else.
	takesURL := []string{"--import", "--loader", "--experimental-loader"}
	escape := strings.NewReplacer("%", "%25", "#", "%23", "?", "%3F")
	for i, arg := range args {
		before, file, marked := strings.Cut(arg, payload.RootMark)
		if !marked {
			continue
		}
		file = filepath.Join(t.dir, file)
		if slices.Contains(takesURL, strings.TrimSuffix(cmp.Or(before, args[i-1]), "=")) {
			file = fileURL(escape.Replace(filepath.ToSlash(file)))
		}
		args[i] = before + file
	}
	return args
}

func fileURL(path string) string {
	if strings.HasPrefix(path, "//") {
		return "file:" + path // A Windows share brings its host.
	}
	return "file:///" + strings.TrimPrefix(path, "/")
}

// environment is the user's, with the app's defaults. Node's folder ends PATH, so that the user's
// own scripts keep the user's Node, and get the shipped one where there is none.
func (t *tree) environment() []string {
	env := os.Environ()
	find := func(name string) int {
		return slices.IndexFunc(env, func(pair string) bool {
			key, _, _ := strings.Cut(pair, "=")
			return sameName(key, name)
		})
	}
	for _, pair := range t.payload.Launch.Env {
		if name, _, _ := strings.Cut(pair, "="); find(name) < 0 {
			env = append(env, strings.ReplaceAll(pair, payload.RootMark, t.dir))
		}
	}

	const separator = string(os.PathListSeparator)
	dir := filepath.Dir(filepath.Join(t.dir, t.payload.Launch.Node.Path))
	switch i := find("PATH"); {
	case !canSpell(dir):
		say("PATH or Node cannot spell %q, so parts of the app may fail; set %s to a plainer path", t.store, UnpackDirEnv)
	case i < 0 && runtime.GOOS == "windows":
		env = append(env, "PATH="+dir)
	case i < 0:
		env = append(env, "PATH=/usr/bin:/bin:"+dir) // What Node searches when PATH is unset.
	case len(env[i]) == len("PATH="):
		env[i] += dir
	case !strings.HasSuffix(env[i], separator+dir):
		env[i] += separator + dir
	}
	return env
}
