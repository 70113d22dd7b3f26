package config

import (
	"slices"
	"strings"

	"nodewheel/exe/target"
)

// Sign is the code signing of finished wheels.
type Sign struct {
	Windows string   `toml:"windows" doc:"A shell command that signs the Windows program {file} in place."`
	MacOS   string   `toml:"macos" doc:"A shell command that signs the macOS program {file} in place."`
	Secrets []string `toml:"secrets" doc:"The secrets that a pipeline's signing job alone gets, as environment variables."`
	Setup   string   `toml:"setup" doc:"A YAML file that lists the steps which ready that job, such as installing the signer."`
}

// Command is what signs a platform's programs, or "".
func (s Sign) Command(p target.Platform) string {
	return map[string]string{target.Windows: s.Windows, target.MacOS: s.MacOS}[p.OS]
}

// IsSet reports whether anything is to be signed.
func (s Sign) IsSet() bool { return s.Windows != "" || s.MacOS != "" }

func (c *Config) checkSign(m *mistakes) {
	s := c.Sign
	const needsFile = "must hold {file}, which stands for the program to sign"
	m.require(s.Windows == "" || strings.Contains(s.Windows, "{file}"), "sign.windows", needsFile)
	m.require(s.MacOS == "" || strings.Contains(s.MacOS, "{file}"), "sign.macos", needsFile)
	preparesSigning := s.Setup != "" || len(s.Secrets) > 0
	m.require(s.IsSet() || !preparesSigning, "sign", "names no command, so nothing would be signed; set `windows` or `macos`")
	m.requireSecrets("sign.secrets", s.Secrets)
	for _, name := range s.Secrets {
		isShared := slices.Contains(c.CI.Secrets, name) || slices.Contains(c.Smoke.Env, name)
		m.require(!isShared, "sign.secrets", "%s is also in ci.secrets or smoke.env, whose jobs run the app and other "+
			"people's install scripts; keep it here only", name)
	}
}
