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

// start replaces this process with the app whose files are in dir. It returns only on failure.
func start(dir string, launch payload.Launch, executable string, exposed bool) error {
	command := choose(launch.Commands, cmp.Or(os.Getenv(CommandEnv), filepath.Base(os.Args[0])))
	entry := filepath.Join(dir, cmp.Or(command.ArgvLink, command.Path))
	own, err := usersNode()
	if err != nil {
		return err
	}
	program, args := entry, []string{entry}
	if !command.Direct {
		program = cmp.Or(own, filepath.Join(dir, launch.Node.Path))
		flags := fillFlags(dir, slices.Concat(launch.NodeFlags, command.NodeFlags))
		// Without "--", Node takes an --env-file among the app's arguments for its own.
		args = slices.Concat([]string{argv0(launch, program, executable)}, flags, []string{"--", entry})
	}
	env := environment(dir, launch, executable, exposed)
	env.unset(payload.AppNodeEnv)
	if own != "" {
		env.set(NodeEnv, own) // A relative path would not hold after a change of folder.
		env.set(payload.AppNodeEnv, own)
	}
	err = sys.Exec(program, args, env)
	switch {
	case program == own:
		return fmt.Errorf("cannot start %s, which %s names: %w", program, NodeEnv, err)
	case errors.Is(err, fs.ErrPermission):
		return refusal{fmt.Errorf("cannot start %s: %w", program, err)}
	case errors.Is(err, fs.ErrNotExist):
		// The file was just seen, so it is its interpreter that is absent.
		return fmt.Errorf("cannot start %s: this system lacks its loader or interpreter "+
			"(on Linux, a build for glibc does not run on musl, as on Alpine, nor the other way round). "+
			"To use a Node of your own, set %s to it",
			program, NodeEnv)
	}
	return fmt.Errorf("cannot start %s: %w", program, err)
}

// usersNode is the Node that the user has chosen over the shipped one, or "".
func usersNode() (string, error) {
	node := os.Getenv(NodeEnv)
	if node == "" {
		return "", nil
	}
	if info, err := os.Stat(node); err != nil || info.IsDir() {
		return "", fmt.Errorf("%s is %q, which is no file; give the path of a Node, or unset it", NodeEnv, node)
	}
	return filepath.Abs(node)
}

// choose picks the command of that name, or else the first.
func choose(commands []payload.Command, name string) payload.Command {
	for _, c := range commands {
		if sameName(c.Name, name) || sameName(c.Name+sys.ExeSuffix, name) {
			return c
		}
	}
	return commands[0]
}

// argv0 is Node, as under npm, unless the app needs it to find its sidecars.
func argv0(launch payload.Launch, node, executable string) string {
	if !launch.HasSidecars {
		return node
	}
	if _, err := os.Executable(); err != nil {
		return node // Without /proc, Node takes argv[0] for process.execPath.
	}
	return executable
}

// sameName compares the names of commands or variables as the system does.
func sameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

// fillFlags puts dir in place of payload.RootMark.
func fillFlags(dir string, args []string) []string {
	escape := strings.NewReplacer("%", "%25", "#", "%23", "?", "%3F")
	for i, arg := range args {
		before, file, marked := strings.Cut(arg, payload.RootMark)
		if !marked {
			continue
		}
		file = filepath.Join(dir, file)
		if payload.TakesURL(args, i) {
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
