package scaffold

import (
	"cmp"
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
			Tool struct{ Poetry struct{ Name string } }
		}
		if err := textfile.TOML(filepath.Join(dir, folder, "pyproject.toml"), &file); err != nil {
			return err
		}
		if file.Project.Name = cmp.Or(file.Project.Name, file.Tool.Poetry.Name); file.Project.Name == "" {
			continue // It holds only tools' settings.
		}
		// Only the user knows whether the wheel is right without a hook.
		project, err := pyproject.Load(filepath.Join(dir, folder), false)
		if err == nil && project.HasHooks {
			s.Hooked = append(s.Hooked, folder)
			result.notef("the Python project in %s has a build hook, so hatchling will build it, which needs Python; "+
				"see skip-hooks in the config", folder)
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
