package metadata

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/github/go-spdx/v2/spdxexp/spdxlicenses"
)

var (
	licenseToken = regexp.MustCompile(`[()]|[^\s()]+`)
	licenseRef   = regexp.MustCompile(`^(?i:LicenseRef)-([A-Za-z0-9.-]+)$`)
)

// NormalizeLicense checks an SPDX expression as PyPI does, and returns it in its proper case.
// The SPDX library's own parser differs from PyPI's on case and on DocumentRef, so only its lists are used.
func NormalizeLicense(expression string) (string, error) {
	const (
		license   = "a licence's SPDX id, or LicenseRef-NAME"
		exception = "an exception's SPDX id"
		joint     = "AND, OR or WITH"
	)
	tokens := licenseToken.FindAllString(expression, -1)
	expected, depth, afterLicense := license, 0, false
	for i, token := range tokens {
		upper, id := strings.ToUpper(token), licenseID(token)
		isException, exceptionID := spdxlicenses.IsException(token)
		mayHaveException := afterLicense
		afterLicense = false
		switch {
		case expected == license && token == "(":
			depth++
		case expected == license && id != "":
			tokens[i], expected, afterLicense = id, joint, true
		case expected == exception && isException:
			tokens[i], expected = exceptionID, joint
		case expected == joint && token == ")" && depth > 0:
			depth--
		case expected == joint && (upper == "AND" || upper == "OR"):
			tokens[i], expected = upper, license
		case mayHaveException && upper == "WITH":
			tokens[i], expected = upper, exception
		default:
			return "", fmt.Errorf("%q is not an SPDX expression: it has %q in place of %s", expression, token, expected)
		}
	}
	if expected != joint || depth > 0 {
		return "", fmt.Errorf("%q is not a complete SPDX expression, such as \"MIT OR Apache-2.0\"", expression)
	}
	return strings.NewReplacer("( ", "(", " )", ")").Replace(strings.Join(tokens, " ")), nil
}

// licenseID is the proper spelling of a licence's id, or "" for an unknown one.
func licenseID(token string) string {
	if m := licenseRef.FindStringSubmatch(token); m != nil {
		return "LicenseRef-" + m[1]
	}
	name := strings.TrimSuffix(token, "+")
	known, id := spdxlicenses.IsActiveLicense(name)
	if !known {
		known, id = spdxlicenses.IsDeprecatedLicense(name)
	}
	if !known {
		return ""
	}
	return id + token[len(name):]
}
