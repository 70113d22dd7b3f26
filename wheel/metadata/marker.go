package metadata

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	markerToken     = regexp.MustCompile(`'[^']*'|"[^"]*"|not[ \t]+in\b|[\w.]+|[<>=!~]+|[^ \t]`)
	markerOperator  = regexp.MustCompile(`^(===|~=|==|!=|<=|>=|<|>|in|not[ \t]+in)$`)
	markerVariables = []string{
		"extra", "implementation_name", "implementation_version", "os_name", "platform_machine",
		"platform_python_implementation", "platform_release", "platform_system", "platform_version",
		"python_full_version", "python_version", "sys_platform",
		// The spellings of PEP 345, which installers still read.
		"os.name", "platform.machine", "platform.python_implementation", "platform.version",
		"python_implementation", "sys.platform",
	}
)

// checkMarker accepts comparisons joined by "and" and "or", in balanced parentheses.
func checkMarker(marker string) error {
	const (
		left     = "a marker variable or a quoted string"
		operator = "a comparison"
		right    = "a quoted string or a marker variable"
		joint    = `"and" or "or"`
	)
	expected, depth := left, 0
	for _, token := range markerToken.FindAllString(marker, -1) {
		value := slices.Contains(markerVariables, token) || len(token) > 1 && strings.ContainsAny(token[:1], `'"`)
		switch {
		case expected == left && token == "(":
			depth++
		case expected == left && value:
			expected = operator
		case expected == operator && markerOperator.MatchString(token):
			expected = right
		case expected == right && value:
			expected = joint
		case expected == joint && token == ")" && depth > 0:
			depth--
		case expected == joint && (token == "and" || token == "or"):
			expected = left
		default:
			return fmt.Errorf("its marker has %s in place of %s", token, expected)
		}
	}
	if expected != joint || depth > 0 {
		return fmt.Errorf("its marker %q is incomplete", marker)
	}
	return nil
}
