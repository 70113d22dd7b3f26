package secrets

import (
	"path"
	"strings"

	"nodewheel/internal/files"
)

// managerFiles are settings and lock files, which can hold a registry's tokens and which few apps miss.
var managerFiles = append([]string{".npmrc", ".yarnrc", ".yarnrc.yml", "{,.}bunfig.toml", ".pypirc"}, lockFiles...)

var lockFiles = []string{
	"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb", "{yarn,bun,deno,uv,poetry,pdm}.lock",
	"pipfile.lock",
}

// These are where tools keep credentials, in lower case. No list can be whole, so a release also ships no
// file that git neither tracks nor ignores.
var (
	secretNames = append([]string{
		".env", ".env[._~-]*", "*.env", ".envrc*", ".npmrc[._~-]*", ".dev.vars{,.*}", ".secrets", "[._]netrc",
		".git-credentials", "id_{rsa,dsa,ecdsa,ed25519}{,_sk}", "*.{p12,pfx,jks,keystore,ppk,kdbx,ovpn}",
		"*.tfstate{,.*}", "*.tfvars{,.json}", ".terraformrc", "credentials.tfrc.json", ".vault-token", ".vault_pass*",
		".dockercfg", ".dockerconfigjson", "{,*.}kubeconfig", "kubeconfig.{yaml,yml}",
		".pgpass", "pgpass.conf", ".pg_service.conf", ".my.cnf", ".mylogin.cnf", ".htpasswd", ".*_history",
		".s3cfg", ".boto", ".databrickscfg", ".sentryclirc", "rclone.conf", ".credentials.json",
		"application_default_credentials.json", "gha-creds-*.json", "client_secret*.json",
	}, managerFiles...)
	secretPaths = []string{
		"**/.docker/config.json", "**/.config/{gcloud,gh,hub,containers,doctl}/**",
		"**/.{cargo,gem}/credentials{,.toml}", "**/.m2/settings*.xml", "**/.composer/auth.json",
		"**/.{wrangler,oci,fly}/config{,.*,/**}", "**/.huggingface/token", "**/.kaggle/kaggle.json",
	}
)

// Folders hold little but credentials.
var Folders = []string{".ssh", ".gnupg", ".aws", ".azure", ".kube", ".terraform", ".pulumi"}

var (
	// Templates hold no values, and code that mentions a key is still code.
	templateNames = []string{"*.{example,sample,template,dist}", "{example,sample,template}.env"}
	codeNames     = []string{"*.{js,mjs,cjs,jsx,ts,mts,cts,tsx,map,md,html,css,wasm}"}
)

// IsManagerFile reports a package manager's settings or lock file, by its name.
func IsManagerFile(name string) bool { return files.MatchAny(managerFiles, strings.ToLower(name)) }

// IsLockFile reports a package manager's lock file, by its name.
func IsLockFile(name string) bool {
	mayBe := strings.Contains(name, "lock") || strings.Contains(name, "shrinkwrap") // This is quicker, and every file is asked about.
	return mayBe && files.MatchAny(lockFiles, strings.ToLower(name))
}

func isTemplate(file string) bool {
	return files.MatchAny(templateNames, strings.ToLower(path.Base(file)))
}

// IsKnownPath reports a path, with slashes, at which some tool keeps credentials.
func IsKnownPath(file string) bool {
	file = strings.ToLower(file)
	return !isTemplate(file) && (files.MatchAny(secretNames, path.Base(file)) || files.MatchAny(secretPaths, file))
}
