package metadata

import (
	"fmt"
	"net/mail"
	"regexp"
	"strings"

	"golang.org/x/net/idna"
)

var (
	quotedName   = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	emailAddress = regexp.MustCompile(`<[^<>]*>|[^\s,<>()]*@[^\s,<>()]*`)

	// PyPI judges addresses with the library email-validator. It wants a host name in a public top-level domain, and
	// so refuses what git makes up from a machine's name.
	hostNames      = idna.New(idna.MapForLookup(), idna.VerifyDNSLength(true))
	publicDomain   = regexp.MustCompile(`\..*[a-z]$`)
	reservedDomain = regexp.MustCompile(`\.(arpa|invalid|local|localhost|onion|test)$`)
)

// checkAddresses judges only the addresses: PyPI takes display names that a strict mail parser would not.
func checkAddresses(list string) error {
	found := emailAddress.FindAllString(quotedName.ReplaceAllString(list, ""), -1)
	for _, text := range found {
		address, err := mail.ParseAddress(text)
		if err != nil {
			return fmt.Errorf("%q is not an email address", text)
		}
		_, domain, _ := strings.Cut(address.Address, "@")
		host, err := hostNames.ToASCII(domain)
		if err != nil || !publicDomain.MatchString(host) || reservedDomain.MatchString(host) {
			return fmt.Errorf("%q is not an email address that PyPI takes, because %s is no public domain; "+
				"give another address, or only a name", address.Address, domain)
		}
	}
	if len(found) == 0 {
		return fmt.Errorf("%q holds no email address", list)
	}
	return nil
}
