// Package cleanenv shuts the user's variables out of a test program, once imported. Every package's tests import it,
// most of them through toolbox. A test that needs a variable sets it.
package cleanenv

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// InCI is whether the variable CI was set. Tests do not inherit it, because package managers act on it.
var InCI = os.Getenv("CI") != ""

// kept matches, in any case, the names that say where things are and never what to do with them.
var kept = regexp.MustCompile(`(?i)^(` + strings.Join([]string{
	// The user and the machine. Under sudo, git trusts a checkout by SUDO_UID.
	`PATH|HOME|USER|LOGNAME|TMPDIR|SUDO_UID|LD_LIBRARY_PATH|DEVELOPER_DIR|SDKROOT`,
	// The same on Windows.
	`SystemRoot|SystemDrive|windir|ComSpec|PATHEXT|TEMP|TMP|USERNAME|USERPROFILE|HOMEDRIVE|HOMEPATH`,
	`(LOCAL)?APPDATA|Program(Data|Files.*|W6432)|PROCESSOR_ARCHITECTURE`,
	// What the shims of version managers need to find Node and Python.
	`PYENV_(ROOT|VERSION)|NODENV_(ROOT|VERSION)|VOLTA_HOME|(ASDF|MISE)_(\w*DIR|\w+_VERSION)`,
	// Proxies and certificates.
	`(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NIX_SSL_CERT_FILE|(CURL|REQUESTS)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CA(INFO|PATH)`,
	// Each tool's registries and caches, with the logins that an .npmrc usually names.
	`XDG_CACHE_HOME|NETRC|APT_CONFIG`,
	`GO(ROOT|TOOLCHAIN|ENV|PATH|CACHE|CACHEPROG|MODCACHE|TMPDIR|PROXY|NOPROXY|PRIVATE|SUMDB|NOSUMDB|INSECURE|AUTH)`,
	`npm_config_(registry|//.*|userconfig|cache|(https?[_-]|no)?proxy|ca|cafile|strict[_-]ssl)|NPM_TOKEN|NODE_AUTH_TOKEN`,
	`COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS)`,
	`PIP_((EXTRA_)?INDEX_URL|FIND_LINKS|TRUSTED_HOST|CONFIG_FILE|CACHE_DIR|PROXY|(CLIENT_)?CERT|(DEFAULT_)?TIMEOUT)`,
	`UV_((EXTRA_)?INDEX_URL|(DEFAULT_)?INDEX|FIND_LINKS|INSECURE_HOST|CACHE_DIR|NATIVE_TLS|SYSTEM_CERTS|HTTP_TIMEOUT)`,
	// What `go test` itself tells a test program.
	`GOCOVERDIR|GO_TEST_\w+`,
}, "|") + `)$`)

// Git gives git an identity, and shuts out the machine's own settings.
var Git = []string{
	"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid",
	"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
}

// clean returns the variables that tests get, given the user's.
func clean(environ []string) []string {
	// Left alone, pip and npm would ask their registries for newer versions of themselves.
	pairs := slices.Concat(Git, []string{"LANG=C.UTF-8", "PIP_DISABLE_PIP_VERSION_CHECK=1", "npm_config_update_notifier=false"})
	direct := "127.0.0.1,localhost" // A proxy cannot reach the tests' own servers.
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		switch {
		case !kept.MatchString(name):
		case strings.EqualFold(name, "NO_PROXY"):
			direct += "," + value
		case strings.HasPrefix(name, "NPM_CONFIG_"):
			// npm reads either spelling, so a test that sets the usual one must replace this.
			pairs = append(pairs, strings.ToLower(name)+"="+value)
		default:
			pairs = append(pairs, pair)
		}
	}
	return append(pairs, "NO_PROXY="+direct, "no_proxy="+direct)
}

func init() {
	// Tests also start their own program as a stand-in for another, with variables that it must keep. Only `go test`
	// passes these flags.
	runsTests := testing.Testing() && slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "-test.") })
	if !runsTests {
		return
	}
	pairs := clean(os.Environ())
	os.Clearenv()
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
}
