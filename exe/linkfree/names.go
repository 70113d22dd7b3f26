package linkfree

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	forbiddenCharacter = regexp.MustCompile(`[<>:"\\|?*\x00-\x1f]`)
	deviceName         = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)`)
)

// WhyNot says why Windows cannot hold a file or folder of this name. It returns "" if it can.
func WhyNot(name string) string {
	switch {
	case !utf8.ValidString(name):
		return "it is not valid Unicode"
	case forbiddenCharacter.MatchString(name):
		return fmt.Sprintf("it holds %q", forbiddenCharacter.FindString(name))
	case strings.HasSuffix(name, ".") || strings.HasSuffix(name, " "):
		return "it ends in a dot or a space"
	case deviceName.MatchString(name):
		return "it is the name of a device"
	}
	return ""
}

// CheckNames refuses what would fail to unpack on Windows, or overwrite another file in silence.
func (l *Layout) CheckNames() error {
	const remedy = "rename it, add it to `exclude` under [app], or leave Windows out of the targets"
	seen := map[string]string{".": "."}
	for _, f := range l.Files {
		for name := f.Path; seen[strings.ToUpper(name)] != name; name = path.Dir(name) {
			if twin := seen[strings.ToUpper(name)]; twin != "" {
				return fmt.Errorf("%s differs from %s only in case, which Windows ignores; %s", name, twin, remedy)
			}
			why := WhyNot(path.Base(name))
			if why != "" {
				return fmt.Errorf("%q is a name that Windows cannot hold: %s; %s", name, why, remedy)
			}
			seen[strings.ToUpper(name)] = name
		}
	}
	return nil
}
