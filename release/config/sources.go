package config

import "fmt"

// A SourcePath is a path that the config names, as it is written there.
type SourcePath struct {
	Key, Path string
	IsProject bool // the folder of the app or of a Python package, whose own rules pick its files
}

// SourcePaths lists where a release takes its content from. A handed-in wheel is none: it is never traced to a commit.
func (c *Config) SourcePaths() (list []SourcePath) {
	add := func(key string, isProject bool, paths ...string) {
		for _, path := range paths {
			if path != "" {
				list = append(list, SourcePath{Key: key, Path: path, IsProject: isProject})
			}
		}
	}
	add("app.dir", true, c.App.Dir)
	for i, sidecar := range c.Exe.Sidecar {
		add(fmt.Sprintf("exe.sidecar[%d].from", i+1), false, sidecar.From)
	}
	add("runtime.project", true, c.Runtime.Project)
	add("runtime.default-config", false, c.Runtime.DefaultConfig)
	add("runtime.license-files", false, c.Runtime.LicenseFiles...)
	for i, sdk := range c.SDK {
		add(fmt.Sprintf("sdk[%d].project", i+1), true, sdk.Project)
		add(fmt.Sprintf("sdk[%d].license-files", i+1), false, sdk.LicenseFiles...)
	}
	return list
}
