package scaffold

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nodewheel/internal/textfile"
	"nodewheel/wheel/pyproject"
)

// runtimeName finds the name of a wheel of executables, alone or at the start of a requirement.
var runtimeName = regexp.MustCompile(`^(?i)([\w.-]+[-_.]runtime([-_.]bin)?)($|[^\w.-])`)

// addPython sorts the Python projects into SDKs and the runtime that they require.
func (s *settings) addPython(dir string, folders []string, result *Result) error {
	for _, folder := range folders {
		var file struct {
			Project struct {
				Name         string
				Dependencies []string
			}
		}
		if err := textfile.TOML(filepath.Join(dir, folder, "pyproject.toml"), &file); err != nil {
			return err
		}
		if file.Project.Name == "" {
			continue // It holds only tools' settings.
		}
		// Only the user knows whether the wheel is right without a hook, so the build will ask.
		_, err := pyproject.Load(filepath.Join(dir, folder), false)
		if refusal, refused := errors.AsType[*pyproject.BackendError](err); refused && refusal.Hook {
			s.Hooked = append(s.Hooked, folder)
			result.notef("the Python project in %s has a build hook, which nodewheel does not run; "+
				"see skip-hooks in the config", folder)
			err = nil
		}
		if err != nil {
			result.notef("left out the Python project in %s: %v", folder, err)
		} else if runtimeName.MatchString(file.Project.Name) && s.RuntimeProject == "" {
			s.RuntimeProject = folder
		} else {
			s.SDKs = append(s.SDKs, folder)
		}
		// Other people's packages are called runtimes too.
		ours := func(requirement string) bool {
			namedLikeOurs := strings.HasPrefix(requirement, s.Name) || strings.Contains(requirement, "runtime-bin")
			return runtimeName.MatchString(requirement) && namedLikeOurs
		}
		if i := slices.IndexFunc(file.Project.Dependencies, ours); i >= 0 {
			s.RuntimeName = runtimeName.FindStringSubmatch(file.Project.Dependencies[i])[1]
		}
	}
	return nil
}
