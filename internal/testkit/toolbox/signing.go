package toolbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
)

// LIEF returns a Python that can import lief, a library that reads and checks executables.
func LIEF(t testing.TB) string {
	t.Helper()
	dir := Installed(t, func() (string, error) {
		return install("lief", nil,
			[]string{"python3", "-m", "venv", "."},
			[]string{"bin/python", "-m", "pip", "install", "--quiet", "--no-compile", "lief==1.0.0"})
	})
	return filepath.Join(dir, "bin", "python")
}

// Signers makes a certificate, and returns variables for tests: CERTIFICATE is its file, and SIGN_WINDOWS and SIGN_MACOS
// are shell commands that sign the program $1 with it. They ask no timestamp server.
func Signers(t testing.TB) []string {
	t.Helper()
	dir := t.TempDir()
	Run(t, dir, System(t, "openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
		"-addext", "extendedKeyUsage=codeSigning", "-keyout", "key.pem", "-out", "cert.pem")
	cert, key := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	return []string{
		"CERTIFICATE=" + cert,
		fmt.Sprintf(`SIGN_WINDOWS=%q sign -certs %q -key %q -in "$1" -out "$1.new" && mv "$1.new" "$1"`,
			System(t, "osslsigncode"), cert, key),
		fmt.Sprintf(`SIGN_MACOS=python3 %q %q %q "$1"`, filepath.Join(Root(), "internal", "testkit", "toolbox", "sign_macho.py"), cert, key),
	}
}

// Authenticode returns a copy of a Windows program that is signed with a new certificate, after verifying it.
func Authenticode(t testing.TB, program string) string {
	t.Helper()
	signed := filepath.Join(t.TempDir(), filepath.Base(program))
	const script = `cp "$2" "$1"; eval "$SIGN_WINDOWS"; osslsigncode verify -CAfile "$CERTIFICATE" -in "$1"`
	Run(t, ".", slices.Concat([]string{"env"}, Signers(t), []string{"sh", "-ec", script, "-", signed, program})...)
	return signed
}
