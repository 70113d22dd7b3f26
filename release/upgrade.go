package release

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"nodewheel/internal/git"
	"nodewheel/internal/setting"
	"nodewheel/release/config"
	"nodewheel/tagging"
	"nodewheel/wheel"
	"nodewheel/wheel/metadata"
)

// checkUpgrade refuses a project's first SDK if `pip install -U` from the release before would then break. pip installs
// a new requirement before it removes the old version, and so deletes each file that has moved to another project.
func (p *Project) checkUpgrade(ctx context.Context) error {
	if len(p.Config.SDK) == 0 || p.wheels == nil {
		return nil
	}
	tag, before := p.lastReleaseWithoutSDK(ctx)
	if before == nil {
		return nil
	}
	now := p.wheels.Runtime().Settings
	name := cmp.Or(before.Runtime.Name, before.Exe.Name, p.Name)
	if before.Runtime.Project != "" {
		name = now.Project
	}
	isThatName := func(other string) bool { return metadata.NormalizeName(other) == metadata.NormalizeName(name) }
	sameModule := now.Module == cmp.Or(before.Runtime.Module, wheel.DefaultModule(name))
	switch isSDKNow := slices.ContainsFunc(p.wheels.SDKNames(), isThatName); {
	case isSDKNow && sameModule:
		return setting.Errorf("runtime.module", "%s put the module %s in the project %s, which is now an SDK, so pip would "+
			"delete that module when it upgrades; set another name here, such as %q, and import that in the SDK",
			tag, now.Module, name, now.Module+"_bin")
	case !isSDKNow && !isThatName(now.Project) && p.Config.Runtime.Name == "" && p.Config.Runtime.Project == "":
		return setting.Errorf("runtime.name", "%s was released as %s, and with an SDK the default name is %s, so its users "+
			"would get no upgrade; set name = %[2]q here, and commands = false under each [[sdk]]", tag, name, now.Project)
	case isThatName(now.Project) && !isThatName(p.wheels.CommandOwner()):
		return setting.Errorf("sdk", "the commands of %s would move to %s, so whoever upgrades from %s would lose them; "+
			"set commands = false under each [[sdk]]", name, p.wheels.CommandOwner(), tag)
	}
	return nil
}

// lastReleaseWithoutSDK returns the release before this one and its config, if that had no SDK. It finds none in a clone
// without that tag.
func (p *Project) lastReleaseWithoutSDK(ctx context.Context) (tag string, before *config.Config) {
	tag, err := tagging.Previous(ctx, p.Config.Dir, p.TagRules())
	if err != nil || tag == "" {
		return "", nil
	}
	before = &config.Config{}
	text, err := git.Run(ctx, p.Config.Dir, "show", tag+":./"+config.FileName)
	if err == nil {
		if toml.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), before) != nil || len(before.SDK) > 0 {
			return "", nil
		}
		return tag, before
	}
	// With no config, an SDK that was there already is one that the team released by other means.
	wasThere := func(sdk config.SDK) bool {
		listed, _ := git.Run(ctx, p.Config.Dir, "ls-tree", "--name-only", tag, "--",
			path.Join(sdk.Project, "pyproject.toml"), path.Join(sdk.Project, "setup.py"))
		return sdk.Project == "" || listed != ""
	}
	if slices.ContainsFunc(p.Config.SDK, wasThere) {
		return "", nil
	}
	return tag, before
}
