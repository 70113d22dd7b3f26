package release

import (
	"cmp"
	"context"
	"fmt"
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

// checkUpgrade looks for a change of SDKs that would break `pip install -U` from the release before. pip installs
// a new requirement before it removes the old version, and so deletes each file that has moved to another project.
func (p *Project) checkUpgrade(ctx context.Context) (warnings []string, err error) {
	if len(p.Config.SDK) == 0 || p.wheels == nil {
		return nil, nil
	}
	tag, before := p.lastRelease(ctx)
	switch {
	case before == nil:
		return nil, nil
	case len(before.SDK) == 0:
		return nil, p.checkFirstSDK(tag, before)
	}
	return p.commandsLostOnUpgrade(tag, before), p.checkFurtherSDK(tag, before)
}

// checkFirstSDK refuses a first SDK that would take the module, the name or the commands of what users have installed.
func (p *Project) checkFirstSDK(tag string, before *config.Config) error {
	now := p.wheels.Runtime().Settings
	name := cmp.Or(before.Runtime.Name, before.Exe.Name, p.Name)
	if before.Runtime.Project != "" {
		name = now.Project
	}
	isThatName := func(other string) bool { return metadata.SameName(other, name) }
	sameModule := now.Module == cmp.Or(before.Runtime.Module, wheel.DefaultModule(name))
	isSDKNow := slices.ContainsFunc(p.wheels.SDKNames(), isThatName)
	hasDefaultName := p.Config.Runtime.Name == "" && p.Config.Runtime.Project == ""
	switch {
	case isSDKNow && sameModule:
		return setting.Errorf("runtime.module", "%s put the module %s in the project %s, which is now an SDK, so pip would "+
			"delete that module when it upgrades; set another name here, such as %q, and import that in the SDK",
			tag, now.Module, name, now.Module+"_bin")
	case !isSDKNow && !isThatName(now.Project) && hasDefaultName:
		return setting.Errorf("runtime.name", "%s was released as %s, and with an SDK the default name is %s, so its users "+
			"would get no upgrade; set name = %[2]q here, and commands = false under each [[sdk]]", tag, name, now.Project)
	case installsCommands(before) && isThatName(now.Project) && !isThatName(p.wheels.CommandOwner()):
		return setting.Errorf("sdk", "the commands of %s would move to %s, so whoever upgrades from %s would lose them; "+
			"set commands = false under each [[sdk]]", name, p.wheels.CommandOwner(), tag)
	}
	return nil
}

// checkFurtherSDK refuses an added SDK that would take the commands from a project that users have installed.
func (p *Project) checkFurtherSDK(tag string, before *config.Config) error {
	owner := slices.Index(p.wheels.SDKNames(), p.wheels.CommandOwner())
	hasMoreSDKs := len(p.Config.SDK) > len(before.SDK)
	if owner < 0 || !hasMoreSDKs || !installsCommands(before) {
		return nil
	}
	now := p.Config.SDK[owner]
	isOwner := func(sdk config.SDK) bool {
		return path.Clean(sdk.Project) == path.Clean(now.Project) && sdk.Wheel == now.Wheel
	}
	if slices.ContainsFunc(before.SDK, isOwner) {
		return nil
	}
	return setting.Errorf("sdk", "the commands would move to the new SDK %s, so whoever upgrades from %s would lose them; "+
		"set commands = false under its [[sdk]]", p.wheels.CommandOwner(), tag)
}

// commandsLostOnUpgrade warns that the commands go back from an SDK to the runtime. No order of releases avoids that loss.
func (p *Project) commandsLostOnUpgrade(tag string, before *config.Config) []string {
	couldOwn := func(sdk config.SDK) bool { return wheelSDK(before, sdk).CanOwnCommands() }
	sdkHadThem := installsCommands(before) && slices.ContainsFunc(before.SDK, couldOwn)
	runtimeHasThem := installsCommands(p.Config) && p.wheels.CommandOwner() == p.wheels.RuntimeName()
	if !sdkHadThem || !runtimeHasThem {
		return nil
	}
	return []string{fmt.Sprintf("an SDK of %s has the commands, so pip deletes them when it upgrades that SDK; "+
		"tell its users to run `pip install --force-reinstall %s` afterwards", tag, p.wheels.CommandOwner())}
}

func installsCommands(c *config.Config) bool { return c.Runtime.CommandKey != false }

// lastRelease returns the release before this one and its config. It finds none in a clone without that tag.
func (p *Project) lastRelease(ctx context.Context) (tag string, before *config.Config) {
	tag, err := tagging.Previous(ctx, p.Config.Dir, p.TagRules())
	if err != nil || tag == "" {
		return "", nil
	}
	before = &config.Config{}
	text, err := git.Run(ctx, p.Config.Dir, "show", tag+":./"+config.FileName)
	if err == nil {
		if err := toml.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), before); err != nil {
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
