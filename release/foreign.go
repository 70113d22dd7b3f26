package release

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"nodewheel/exe/contents"
	"nodewheel/exe/target"
)

// platformSuffix is how pkg, Go and Rust projects mark a platform's build. All of them are one project.
var platformSuffix = func() *regexp.Regexp {
	var systems, details, extensions []string
	for _, p := range target.Supported() {
		systems = append(systems, p.OS, p.GOOS, p.NpmOS)
		details = append(details, p.Arch, p.GOARCH, p.WheelArch)
		extensions = append(extensions, regexp.QuoteMeta(p.ExeSuffix))
	}
	const rustVendor, rustLibcs = `([-_](x86_64|aarch64)-(unknown|apple|pc))?`, "gnu|musl|msvc"
	return regexp.MustCompile(fmt.Sprintf(`(?i)(%s[-_](%s)([-_](%s))?([-_](%s))?)?(%s)$`, rustVendor,
		strings.Join(systems, "|"), strings.Join(details, "|"), rustLibcs, strings.Join(extensions, "|")))
}()

// LoadToWrap is Load for an executable from elsewhere, whose file names the project if nothing else does.
func LoadToWrap(dir, executable string) (*Project, error) {
	if executable == "" {
		return Load(dir)
	}
	info, err := os.Stat(executable)
	if err != nil || info.IsDir() {
		return nil, fmt.Errorf("--runtime-exe names %s, which is not a file; correct the path", executable)
	}
	return load(dir, dir, platformSuffix.ReplaceAllString(filepath.Base(executable), ""))
}

// PlatformOf is the platform that an executable runs on. It is the host's for a file that cannot be
// read, since what is wrong with that is said when its wheel is built.
func PlatformOf(executable string) (target.Platform, error) {
	file, err := os.Open(executable)
	if err != nil {
		return target.Host()
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return target.Host()
	}
	runsOn := contents.PlatformsOf(file, info.Size())
	switch len(runsOn) {
	case 0:
		return target.Host()
	case 1:
		return runsOn[0], nil
	}
	return target.Platform{}, fmt.Errorf("%s is a universal binary; choose its wheel's platform with --platform",
		executable)
}
