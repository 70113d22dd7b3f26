package launcher

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"nodewheel/exe/payload"
)

const (
	executableEnv = "NODEWHEEL_EXECUTABLE"
	// defaultsEnv lists the variables that a launcher set and the user did not, each with its value's
	// checksum. A launcher that the app starts can then tell them from the user's own.
	defaultsEnv = "NODEWHEEL_DEFAULTS"
)

// environment is the user's, with what the app in dir needs.
func environment(dir string, launch payload.Launch, executable string, exposed bool) variables {
	env := variables(os.Environ())
	for mark := range strings.FieldsSeq(env.get(defaultsEnv)) {
		name, _, _ := strings.Cut(mark, ":")
		if mark == env.mark(name) {
			env.unset(name)
		}
	}
	env.unset(defaultsEnv)
	env.unset(CommandEnv)

	users := slices.Clone(env)
	for _, pair := range launch.Env {
		name, value, _ := strings.Cut(pair, "=")
		if users.find(name) < 0 {
			env.set(name, strings.ReplaceAll(value, payload.RootMark, dir))
		}
	}
	if exposed && !launch.NeedsNoNode && runtime.GOOS != "windows" {
		guard := `--require="` + strings.ReplaceAll(filepath.Join(dir, payload.GuardPath), `"`, `\"`) + `"`
		others := strings.ReplaceAll(env.get("NODE_OPTIONS"), guard, "")
		env.set("NODE_OPTIONS", strings.TrimSpace(guard+" "+strings.TrimSpace(others)))
	}
	var marks []string
	for _, added := range env[len(users):] {
		name, _, _ := strings.Cut(added, "=")
		marks = append(marks, env.mark(name))
	}
	if len(marks) > 0 {
		env.set(defaultsEnv, strings.Join(marks, " "))
	}

	env.set(executableEnv, executable)
	if launch.NeedsNoNode {
		return env
	}
	if canSpell(dir) {
		env.set("PATH", searchPath(dir, launch.Node, env))
	} else {
		say("PATH or Node cannot spell %q, so parts of the app may fail; set %s to a plainer path", dir, UnpackDirEnv)
	}
	return env
}

// searchPath starts with the switch, which gives the app's own scripts the shipped Node. It ends with
// that Node's folder, so that other scripts get it only where the user has none.
func searchPath(dir string, node payload.Node, env variables) string {
	const separator = string(os.PathListSeparator)
	first, last := filepath.Join(dir, filepath.Dir(payload.SwitchPath)), filepath.Join(dir, filepath.Dir(node.Path))
	// An app that starts itself has them already.
	path := strings.TrimSuffix(strings.TrimPrefix(env.get("PATH"), first+separator), separator+last)
	if runtime.GOOS == "windows" {
		first = "" // Windows reads no #! line, and the shims in .bin name the shipped Node.
	} else if env.find("PATH") < 0 {
		path = "/usr/bin:/bin" // What Node searches when PATH is unset.
	}
	return strings.Join(slices.DeleteFunc([]string{first, path, last}, func(part string) bool { return part == "" }), separator)
}

// variables are NAME=value pairs.
type variables []string

func (v variables) find(name string) int {
	return slices.IndexFunc(v, func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return sameName(key, name)
	})
}

func (v variables) get(name string) string {
	if i := v.find(name); i >= 0 {
		return strings.TrimPrefix(v[i][len(name):], "=")
	}
	return ""
}

func (v variables) mark(name string) string { return name + ":" + checksum([]byte(v.get(name))) }

// set keeps a variable's spelling, such as Windows's Path. It adds a new one at the end.
func (v *variables) set(name, value string) {
	if i := v.find(name); i >= 0 {
		(*v)[i] = (*v)[i][:len(name)] + "=" + value
	} else {
		*v = append(*v, name+"="+value)
	}
}

func (v *variables) unset(name string) {
	if i := v.find(name); i >= 0 {
		*v = slices.Delete(*v, i, i+1)
	}
}
