package toolbox

import (
	"path/filepath"
	"testing"
)

// LIEF returns a Python that can import lief, a library that reads and checks executables.
func LIEF(t testing.TB) string {
	t.Helper()
	dir, err := install("lief", nil,
		[]string{"python3", "-m", "venv", "."},
		[]string{"bin/python", "-m", "pip", "install", "--quiet", "--no-compile", "lief==1.0.0"})
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "bin", "python")
}

// Authenticode returns a copy of a Windows program that is signed with a new certificate, after verifying it.
func Authenticode(t testing.TB, program string) string {
	t.Helper()
	dir, signer := t.TempDir(), System(t, "osslsigncode")
	signed := filepath.Join(dir, filepath.Base(program))
	Run(t, dir, System(t, "openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
		"-addext", "extendedKeyUsage=codeSigning", "-keyout", "key.pem", "-out", "cert.pem")
	Run(t, dir, signer, "sign", "-certs", "cert.pem", "-key", "key.pem", "-in", program, "-out", signed)
	Run(t, dir, signer, "verify", "-CAfile", "cert.pem", "-in", signed)
	return signed
}
